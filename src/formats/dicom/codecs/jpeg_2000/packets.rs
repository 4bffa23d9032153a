//! The packets that share out each code-block's bytes over the layers (ITU-T T.800, annex B).

/// The code-blocks of one sub-band, all in one precinct.
pub struct Band {
    /// Whether it is high-pass along x, and along y.
    pub is_high: [bool; 2],
    pub size: [usize; 2],
    /// Row by row.
    pub blocks: Vec<Coded>,
    pub across: usize,
    most_planes: u32,
    first_layers: TagTree,
    empty_planes: TagTree,
}

#[derive(Clone, Default)]
pub struct Coded {
    pub data: Vec<u8>,
    pub planes: u32,
    pub passes: u32,
    /// The bits of a length, beyond the three that it has at first.
    length_bits: u32,
}

impl Coded {
    /// Whether each significant coefficient has its last bit. Some writers leave out the last
    /// clean-up pass, which refines none.
    pub fn is_complete(&self) -> bool {
        (self.passes + 2..=self.passes + 3).contains(&(3 * self.planes))
    }
}

impl Band {
    pub fn new(is_high: [bool; 2], size: [usize; 2], block: [usize; 2], most_planes: u32) -> Self {
        let [across, down] = [0, 1].map(|axis| size[axis].div_ceil(block[axis]));
        let blocks = vec![Coded::default(); across * down];
        let [first_layers, empty_planes] = [(); 2].map(|()| TagTree::new(across, down));
        Self { is_high, size, blocks, across, most_planes, first_layers, empty_planes }
    }
}

/// Takes one layer of the bands of one resolution from `data`.
pub fn read(data: &mut &[u8], bands: &mut [Band], layer: u32) -> Option<()> {
    let (mut bits, mut lengths) = (Bits { data, byte: 0, left: 0 }, Vec::new());
    let holds_any = bits.take(1)? == 1;
    for band in bands.iter_mut().filter(|_| holds_any) {
        for (at, block) in band.blocks.iter_mut().enumerate() {
            let place = [at % band.across, at / band.across];
            if block.passes == 0 {
                if band.first_layers.value(place, layer + 1, &mut bits)? > layer {
                    continue;
                }
                let empty = band.empty_planes.value(place, band.most_planes, &mut bits)?;
                block.planes = band.most_planes - empty;
            } else if bits.take(1)? == 0 {
                continue;
            }
            let passes = bits.passes()?;
            block.passes += passes;
            while bits.take(1)? == 1 {
                block.length_bits += 1;
            }
            lengths.push((bits.take(3 + block.length_bits + passes.ilog2())?, &mut block.data));
        }
    }
    if bits.byte == 0xff {
        data.split_off_first()?;
    }
    for (length, bytes) in lengths {
        bytes.extend(data.split_off(..length as usize)?);
    }
    Some(())
}

/// A byte after 0xff has seven bits.
struct Bits<'a, 'b> {
    data: &'a mut &'b [u8],
    byte: u8,
    left: u32,
}

impl Bits<'_, '_> {
    fn take(&mut self, count: u32) -> Option<u32> {
        (count <= u32::BITS).then_some(())?;
        (0..count).try_fold(0, |number, _| {
            if self.left == 0 {
                self.left = 8 - u32::from(self.byte == 0xff);
                self.byte = *self.data.split_off_first()?;
            }
            self.left -= 1;
            Some(number << 1 | u32::from(self.byte >> self.left & 1))
        })
    }

    /// Each field that is all ones is added to the next.
    fn passes(&mut self) -> Option<u32> {
        let mut passes = 1;
        for count in [1, 1, 2, 5, 7] {
            let more = self.take(count)?;
            passes += more;
            if more.count_ones() < count {
                break;
            }
        }
        Some(passes)
    }
}

/// A number for each code-block. Each node holds the least of the four below it.
struct TagTree {
    /// From the leaves up, each with its width.
    levels: Vec<(usize, Vec<Node>)>,
}

#[derive(Clone, Copy, Default)]
struct Node {
    at_least: u32,
    is_known: bool,
}

impl TagTree {
    fn new(across: usize, down: usize) -> Self {
        let halved = |&(across, down): &(usize, usize)| {
            (across * down > 1).then(|| (across.div_ceil(2), down.div_ceil(2)))
        };
        let sizes = std::iter::successors(Some((across, down)), halved);
        Self { levels: sizes.map(|(x, y)| (x, vec![Node::default(); x * y])).collect() }
    }

    /// The value of a leaf, or `limit` if it is that or more.
    fn value(&mut self, [x, y]: [usize; 2], limit: u32, bits: &mut Bits) -> Option<u32> {
        let mut value = 0;
        for (level, (width, nodes)) in self.levels.iter_mut().enumerate().rev() {
            let node = &mut nodes[(y >> level) * *width + (x >> level)];
            node.at_least = node.at_least.max(value);
            while !node.is_known && node.at_least < limit {
                node.is_known = bits.take(1)? == 1;
                node.at_least += u32::from(!node.is_known);
            }
            value = node.at_least;
        }
        Some(value)
    }
}
