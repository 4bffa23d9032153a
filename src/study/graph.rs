//! Which stage reads which.

use petgraph::algo::{astar, toposort};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, DfsPostOrder, Walker};

use crate::engine::StageId;
use crate::spelling;
use crate::stages::{Reference, check_name, first_repeat};
use crate::yaml::{Entries, Fault, Located, Node, Place};

/// A node for each stage, in the order of running, and an edge to each stage that it reads.
pub struct Graph(DiGraph<(), ()>);

impl Graph {
    /// From the inputs of each stage.
    pub fn of<'a>(inputs: impl Iterator<Item = &'a [StageId]>) -> Self {
        let mut graph = DiGraph::new();
        for inputs in inputs {
            let reader = graph.add_node(());
            inputs.iter().for_each(|input| _ = graph.add_edge(reader, NodeIndex::new(input.0), ()));
        }
        Self(graph)
    }

    pub fn inputs(&self, stage: StageId) -> Vec<StageId> {
        let mut inputs: Vec<_> = self.0.neighbors(NodeIndex::new(stage.0)).map(id).collect();
        inputs.sort();
        inputs
    }

    /// The stage, and all that it reads, directly or not.
    pub fn needed_by(&self, stage: StageId) -> Vec<StageId> {
        Dfs::new(&self.0, NodeIndex::new(stage.0)).iter(&self.0).map(id).collect()
    }
}

/// The order of running, as positions in the file. It keeps to the file's order wherever it can.
/// `reads` holds what each stage reads in any design.
pub fn order(
    stages: &Located<Entries<Node>>,
    reads: Vec<Vec<&Reference>>,
) -> Result<Vec<usize>, Fault> {
    let written = as_written(stages, reads)?;
    if toposort(&written, None).is_err() {
        return Err(cycle(&written));
    }
    let mut order = Vec::new();
    let mut walk = DfsPostOrder::empty(&written);
    for start in written.node_indices() {
        walk.move_to(start);
        order.extend((&mut walk).iter(&written).map(NodeIndex::index));
    }
    Ok(order)
}

fn id(node: NodeIndex) -> StageId {
    StageId(node.index())
}

fn as_written<'a>(
    stages: &'a Located<Entries<Node>>,
    reads: Vec<Vec<&Reference>>,
) -> Result<DiGraph<&'a str, Place>, Fault> {
    let names = || stages.0.iter().map(|(name, _)| name.as_str());

    if let Some(name) = first_repeat(names()) {
        return Err(stages.fault(format!("two stages are called `{name}`, but for letter case")));
    }
    let mut graph = DiGraph::new();
    names().for_each(|name| _ = graph.add_node(name));
    for (reader, ((name, _), reads)) in stages.0.iter().zip(reads).enumerate() {
        check_name(name, name.place)?;
        for reference in reads {
            let wanted = reference.stage();
            let input = names().position(|name| name == wanted).ok_or_else(|| {
                reference
                    .0
                    .fault(format!("there is no stage `{wanted}`"))
                    .hint(spelling::hint(wanted, names()))
            })?;
            graph.update_edge(NodeIndex::new(reader), NodeIndex::new(input), reference.0.place);
        }
    }
    Ok(graph)
}

fn cycle(graph: &DiGraph<&str, Place>) -> Fault {
    let mut cycles = graph.raw_edges().iter().filter_map(|edge| {
        let (_, back) = astar(graph, edge.target(), |node| node == edge.source(), |_| 1, |_| 0)?;
        let names: Vec<_> = back.iter().map(|&node| format!("`{}`", graph[node])).collect();
        let circle = format!("`{}` reads {}", graph[edge.source()], names.join(", which reads "));
        Some(edge.weight.fault(format!("the stages form a cycle: {circle}")))
    });
    cycles.next().expect("a graph that cannot be sorted has an edge on a cycle")
}
