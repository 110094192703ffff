//! Pictures of 8-bit sRGB.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

pub const WIDTH: u32 = 400;
pub const HEIGHT: u32 = 224;

/// Rasterizers and filters round in their own ways, so a channel may be off by this much.
const TOLERANCE: u8 = 3;
/// A pixel on an edge may also fall to the other side.
const MOST_STRAY_PIXELS: usize = (WIDTH * HEIGHT / 500) as usize;

pub struct Picture(Vec<u8>);

impl Picture {
    /// From four linear floats for each pixel.
    pub fn of_texels(words: &[u32]) -> Picture {
        let encode = |&word: &u32| (f32::from_bits(word).powf(1.0 / 2.2) * 255.0).round() as u8;
        Picture(words.chunks(4).flat_map(|texel| texel[..3].iter().map(encode)).collect())
    }

    pub fn compare(&self, other: &Picture) -> Result<(), String> {
        assert_eq!(self.0.len(), other.0.len());
        let differs = |(a, b): &(&[u8], &[u8])| (0..3).any(|at| a[at].abs_diff(b[at]) > TOLERANCE);
        match self.0.chunks(3).zip(other.0.chunks(3)).filter(differs).count() {
            ..=MOST_STRAY_PIXELS => Ok(()),
            count => Err(format!("{count} of {} pixels differ", WIDTH * HEIGHT)),
        }
    }

    pub fn read(path: &Path) -> Picture {
        let file = BufReader::new(File::open(path).unwrap());
        let mut reader = png::Decoder::new(file).read_info().unwrap();
        let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
        reader.next_frame(&mut bytes).unwrap();
        Picture(bytes)
    }

    pub fn write(&self, path: &Path) {
        let mut encoder = png::Encoder::new(File::create(path).unwrap(), WIDTH, HEIGHT);
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_compression(png::Compression::High);
        encoder.write_header().unwrap().write_image_data(&self.0).unwrap();
    }
}
