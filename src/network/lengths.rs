//! Checks the lengths that an ONNX file claims.
//!
//! The parser of ONNX allocates whatever length a field claims, and recurses into every message. A
//! walk that keeps nothing goes first, so that a damaged file cannot end the process.

const DEEPEST_NESTING: u32 = 64;

// Protobuf's wire types, in the lowest three bits of a field's key.
const VARINT: u64 = 0;
const FIXED_64: u64 = 1;
const WITH_LENGTH: u64 = 2;
const FIXED_32: u64 = 5;

/// The messages of ONNX, by what they can hold.
#[derive(Clone, Copy)]
enum Message {
    Model,
    Graph,
    Node,
    Attribute,
    Tensor,
    ValueInfo,
    Type,
    TensorType,
    SequenceType,
    Shape,
    Flat,
}

/// Whether every field lies within its message.
pub fn are_possible(model: &[u8]) -> bool {
    walk(model, Message::Model, 0).is_some()
}

fn walk(mut bytes: &[u8], message: Message, depth: u32) -> Option<()> {
    while !bytes.is_empty() {
        let key = varint(&mut bytes)?;
        let length = match key & 7 {
            VARINT => varint(&mut bytes).map(|_| 0)?,
            FIXED_64 => 8,
            WITH_LENGTH if depth < DEEPEST_NESTING => usize::try_from(varint(&mut bytes)?).ok()?,
            FIXED_32 => 4,
            _ => return None,
        };
        let value = bytes.split_off(..length)?;
        if let Some(inner) = inner(message, key >> 3) {
            walk(value, inner, depth + 1)?;
        }
    }
    Some(())
}

/// The message that a field holds, by its number in `onnx.proto`.
fn inner(message: Message, field: u64) -> Option<Message> {
    use Message::*;
    Some(match (message, field) {
        (Model, 7) | (Attribute, 6) => Graph,
        (Graph, 1) => Node,
        (Node, 5) => Attribute,
        (Graph | Attribute, 5) => Tensor,
        (Graph, 11..=13) => ValueInfo,
        (ValueInfo, 2) | (SequenceType, 1) => Type,
        (Type, 1) => TensorType,
        (Type, 4) => SequenceType,
        (TensorType, 2) => Shape,
        (Model, 8 | 14) | (Tensor, 13) | (Shape, 1) => Flat,
        _ => return None,
    })
}

fn varint(bytes: &mut &[u8]) -> Option<u64> {
    let last = bytes.iter().take(10).position(|&byte| byte < 0x80)?;
    let groups = bytes.split_off(..=last)?.iter().rev();
    Some(groups.fold(0, |value, &byte| value << 7 | u64::from(byte & 0x7f)))
}
