use super::*;

/// Written by `tests/reference/jpeg_2000.py`.
const COMMON: &[u8] = include_bytes!("../../../../../tests/data/formats/common.j2k");
const OTHERS: &[u8] = include_bytes!("../../../../../tests/data/formats/others.j2k");

/// Each codestream, with its width and its samples by OpenJPEG.
fn images(mut file: &[u8]) -> Vec<(&[u8], usize, Vec<u16>)> {
    let image = || {
        let length = u32::from_be_bytes(*file.split_off(..4)?.as_array()?);
        let data = file.split_off(..length as usize)?;
        let image = Image::from_bytes(data).unwrap();
        let size = [image.width(), image.height()].map(|length| length as usize);
        let mut samples = vec![0; size[0] * size[1]];
        assert!(fits(data, size) && by_openjpeg(data, &mut samples).is_some());
        Some((data, size[0], samples))
    };
    std::iter::from_fn(image).collect()
}

#[test]
fn the_common_kind_has_the_samples_that_openjpeg_gives() {
    let images = images(COMMON);
    assert!(images.len() >= 60);
    for (at, (data, width, expected)) in images.into_iter().enumerate() {
        let mut samples = vec![0; expected.len()];
        assert!(common::decode(data, width, &mut samples).is_some(), "image {at} is declined");
        assert!(samples == expected, "image {at} differs");
    }
}

/// The first bytes of data say how many bit-planes and passes the first block has.
#[test]
fn a_changed_packet_is_declined_or_read_as_openjpeg_does() {
    let mut taken = 0;
    for (data, width, mut expected) in images(COMMON) {
        let start = memmem::find(data, &[0xff, 0x93]).unwrap() + 2;
        for bit in 0..24.min(8 * (data.len() - start)) {
            let (mut data, mut samples) = (data.to_vec(), vec![0; expected.len()]);
            data[start + bit / 8] ^= 1 << (bit % 8);
            if common::decode(&data, width, &mut samples).is_some() {
                assert!(by_openjpeg(&data, &mut expected).is_some() && samples == expected);
                taken += 1;
            }
        }
    }
    assert!(taken > 10);
}

#[test]
fn other_kinds_are_left_to_openjpeg() {
    let images = images(OTHERS);
    assert!(images.len() >= 15);
    for (at, (data, width, expected)) in images.into_iter().enumerate() {
        let mut samples = vec![0; expected.len()];
        assert!(common::decode(data, width, &mut samples).is_none(), "image {at} is taken");
        assert!(decode(data, width, &mut samples).is_some() && samples == expected, "image {at}");
    }
}

#[test]
fn high_throughput_images_have_the_samples_that_were_written() {
    let images = images(include_bytes!("../../../../../tests/data/formats/high-throughput.j2k"));
    assert_eq!(images.len(), 3);
    for ((data, width, expected), offset) in images.into_iter().zip([0, -2048, 0]) {
        let mut samples = vec![0; expected.len()];
        decode(data, width, &mut samples).unwrap();
        let written = (0..samples.len() as i32).map(|at| (at * at % 4093 + offset) as u16);
        assert!(written.eq(samples));
    }
}

#[test]
fn a_codestream_that_is_cut_short_is_refused() {
    for (data, width, mut samples) in images(COMMON) {
        assert!(decode(&data[..data.len() - 3], width, &mut samples).is_none());
    }
}
