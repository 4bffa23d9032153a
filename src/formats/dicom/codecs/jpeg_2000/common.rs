//! Lossless JPEG 2000 as writers make it by default: one tile, one precinct a resolution, and no
//! option of the block coder. Written from ITU-T T.800.

use super::block::Block;
use super::contexts::Tables;
use super::packets::{self, Band};
use super::wavelet;

// The second byte of each marker.
const SIZE: u8 = 0x51;
const CODING_STYLE: u8 = 0x52;
const TILE_LENGTHS: u8 = 0x55;
const PACKET_LENGTHS: u8 = 0x58;
const QUANTISATION: u8 = 0x5c;
const COMMENT: u8 = 0x64;
const TILE: u8 = 0x90;
const DATA: u8 = 0x93;
const END: u8 = 0xd9;

/// Samples of 16 bits need 19. With no more than these, no sum of the wavelet passes 32 bits.
const MOST_PLANES: u32 = 22;
const PRECINCT: usize = 1 << 15;

/// Nothing for any other kind of codestream, or one that is lossy or has bytes to spare.
/// The codestream is one that [fits](super::fits).
pub fn decode(codestream: &[u8], width: usize, samples: &mut [u16]) -> Option<()> {
    let size = [width, samples.len().checked_div(width)?];
    let stream = Stream::parse(codestream, size)?;
    let (mut block, mut image, mut image_width) = (Block::default(), Vec::new(), 1);
    for (level, bands) in stream.resolutions(size)?.iter().enumerate() {
        let [width, height] = stream.size_at(level, size);
        let low = std::mem::replace(&mut image, vec![0; width * height]);
        for (row, low) in image.chunks_mut(2 * width).zip(low.chunks(image_width)) {
            row.iter_mut().step_by(2).zip(low).for_each(|(to, &from)| *to = from);
        }
        let step = if level == 0 { 1 } else { 2 };
        for band in bands {
            for (at, coded) in band.blocks.iter().enumerate().filter(|(_, it)| it.passes > 0) {
                (coded.is_complete() && !has_marker(&coded.data)).then_some(())?;
                let start =
                    [at % band.across * stream.block[0], at / band.across * stream.block[1]];
                let size = [0, 1].map(|it| stream.block[it].min(band.size[it] - start[it]));
                block.decode(size, coded, Tables::of(band.is_high));
                let [x, y] = [0, 1].map(|it| step * start[it] + usize::from(band.is_high[it]));
                let rows = image[y * width + x..].chunks_mut(step * width).take(size[1]);
                rows.enumerate()
                    .for_each(|(y, row)| block.copy_row(y, row.iter_mut().step_by(step)));
            }
        }
        if level > 0 {
            wavelet::synthesise(&mut image, width);
        }
        image_width = width;
    }
    let half = 1 << (stream.depth & 0x7f);
    let offset = if stream.depth < 0x80 { half } else { 0 };
    for (sample, value) in samples.iter_mut().zip(image) {
        *sample = (value.clamp(-half, half - 1) + offset) as u16;
    }
    Some(())
}

/// The block coder never writes one.
fn has_marker(data: &[u8]) -> bool {
    memchr::memchr_iter(0xff, data).any(|at| data.get(at + 1).is_some_and(|&next| next > 0x8f))
}

struct Stream<'a> {
    /// The bits of a sample less one, and in the top bit whether it has a sign.
    depth: u8,
    layers: u32,
    /// Whether all resolutions of a layer come before the next layer.
    by_layer: bool,
    levels: usize,
    block: [usize; 2],
    guard_bits: u32,
    /// One for each band, in the top five bits.
    exponents: &'a [u8],
    packets: &'a [u8],
}

impl<'a> Stream<'a> {
    fn parse(codestream: &'a [u8], size: [usize; 2]) -> Option<Self> {
        let (mut rest, mut found) = (codestream.get(2..)?, [None; 4]);
        let mut from_tile = rest;
        while let &[0xff, marker, high, low, ..] = rest
            && marker != DATA
        {
            from_tile = if marker == TILE { rest } else { from_tile };
            let segment = rest.split_off(..2 + usize::from(u16::from_be_bytes([high, low])))?;
            match [SIZE, CODING_STYLE, QUANTISATION, TILE].iter().position(|&it| it == marker) {
                Some(at) => found[at].replace(segment.get(4..)?).is_none().then_some(())?,
                None => [TILE_LENGTHS, PACKET_LENGTHS, COMMENT].contains(&marker).then_some(())?,
            }
        }
        let [Some(grid), Some(style), Some([quantisation, exponents @ ..]), Some(tile)] = found
        else {
            return None;
        };
        let &[0, order @ 0..5, layers_high, layers_low, 0, levels @ 0..=32, wide, high, 0, 1] =
            style
        else {
            return None;
        };
        // The second bit of the capabilities stands for the high-throughput coder.
        let (&[0, _], grid) = grid.split_first_chunk()? else { return None };
        let (numbers, &[_, _, depth, _, _]) = grid.split_last_chunk()?;
        let numbers = numbers.as_chunks().0.iter().map(|&it| u32::from_be_bytes(it) as usize);
        let [_, _, 0, 0, tile_width, tile_height, 0, 0] = Vec::from_iter(numbers)[..] else {
            return None;
        };
        let &[0, 0, a, b, c, d, 0, 0 | 1] = tile else { return None };
        let packets = rest.strip_prefix(&[0xff, DATA])?;
        let length = match u32::from_be_bytes([a, b, c, d]) as usize {
            0 => memchr::memmem::rfind(packets, &[0xff, END])?,
            length => length.checked_sub(from_tile.len() - packets.len())?,
        };
        let is_common = size[0] <= tile_width.min(PRECINCT)
            && size[1] <= tile_height.min(PRECINCT)
            && wide.saturating_add(high) <= 8
            && quantisation & 0x1f == 0
            && exponents.len() == 3 * usize::from(levels) + 1
            && packets.get(length..)?.starts_with(&[0xff, END]);
        is_common.then(|| Self {
            depth,
            layers: u16::from_be_bytes([layers_high, layers_low]).into(),
            by_layer: order == 0,
            levels: levels.into(),
            block: [4 << wide, 4 << high],
            guard_bits: (quantisation >> 5).into(),
            exponents,
            packets: &packets[..length],
        })
    }

    fn size_at(&self, level: usize, size: [usize; 2]) -> [usize; 2] {
        size.map(|length| (length as u64).div_ceil(1 << (self.levels - level)) as usize)
    }

    /// The bands of each resolution, from the lowest, with all their layers read.
    fn resolutions(&self, size: [usize; 2]) -> Option<Vec<Vec<Band>>> {
        let mut resolutions = Vec::from_iter((0..=self.levels).map(|_| Vec::new()));
        for (at, &exponent) in self.exponents.iter().enumerate() {
            let (level, kind) = if at == 0 { (0, 0) } else { (at.div_ceil(3), (at - 1) % 3 + 1) };
            let (is_high, whole) = ([kind & 1 == 1, kind > 1], self.size_at(level, size));
            let halved = [0, 1].map(|it| (whole[it] + usize::from(!is_high[it])) / 2);
            let planes = (self.guard_bits + u32::from(exponent >> 3)).checked_sub(1)?;
            (planes <= MOST_PLANES).then_some(())?;
            let size = if level == 0 { whole } else { halved };
            resolutions[level].push(Band::new(is_high, size, self.block, planes));
        }
        let (mut data, count, layers) = (self.packets, resolutions.len(), self.layers as usize);
        for at in 0..count * layers {
            let (level, layer) =
                if self.by_layer { (at % count, at / count) } else { (at / layers, at % layers) };
            packets::read(&mut data, &mut resolutions[level], layer as u32)?;
        }
        (layers > 0 && data.is_empty()).then_some(resolutions)
    }
}
