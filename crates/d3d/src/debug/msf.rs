//! The multi-stream file that every PDB is: numbered streams, cut into pages.
//!
//! Page 0 is the header, which leads to the pages of the directory. That has the size of each stream, and then the
//! pages of each. The second and third page of every interval of `page size` pages hold the two maps of free pages.

use ferrofx_base::DiagnosticPlace;

use crate::Result;
use crate::bytes::Reader;

const MAGIC: &[u8; 32] = b"Microsoft C/C++ MSF 7.00\r\n\x1aDS\0\0\0";
/// Microsoft's shader compilers use the small page. With it, one page can list a directory for only 8 MB.
const SMALL_PAGE: usize = 512;
const LARGE_PAGE: usize = 4096;
const MOST_IN_SMALL_PAGES: usize = 4 << 20;
const FREE_MAPS: [usize; 2] = [1, 2];
/// The size of a stream that has been deleted.
const ABSENT: u32 = u32::MAX;

pub fn is_msf(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC)
}

/// A file of these streams, numbered from 0.
pub fn write(streams: &[&[u8]]) -> Vec<u8> {
    let room: usize = streams.iter().map(|stream| stream.len() + SMALL_PAGE).sum();
    let page = if room <= MOST_IN_SMALL_PAGES { SMALL_PAGE } else { LARGE_PAGE };
    let mut file = Vec::with_capacity(room + 8 * page);
    file.resize(page, 0);
    let sizes = streams.iter().map(|stream| stream.len() as u32);
    let mut directory: Vec<u8> =
        [streams.len() as u32].into_iter().chain(sizes).flat_map(u32::to_le_bytes).collect();
    for stream in streams {
        directory.extend(append(&mut file, page, stream));
    }
    let directory_pages = append(&mut file, page, &directory);
    let root = append(&mut file, page, &directory_pages);
    let pages = file.len() / page;
    mark_used(&mut file, page, pages);
    let fields = [page, FREE_MAPS[0], pages, directory.len(), 0];
    let fields = fields.into_iter().flat_map(|field| (field as u32).to_le_bytes());
    let header: Vec<u8> = MAGIC.iter().copied().chain(fields).chain(root).collect();
    file[..header.len()].copy_from_slice(&header);
    file
}

/// Returns the numbers of the pages that `data` takes, as bytes.
fn append(file: &mut Vec<u8>, page: usize, data: &[u8]) -> Vec<u8> {
    let mut numbers = Vec::new();
    for part in data.chunks(page) {
        while FREE_MAPS.contains(&(file.len() / page % page)) {
            file.resize(file.len() + page, 0xff);
        }
        numbers.extend(((file.len() / page) as u32).to_le_bytes());
        file.extend_from_slice(part);
        file.resize(file.len().next_multiple_of(page), 0);
    }
    numbers
}

/// Clears the bits of the first `pages` pages in the map that is in force.
fn mark_used(file: &mut [u8], page: usize, pages: usize) {
    for number in 0..pages {
        let (interval, byte) = (number / 8 / page, number / 8 % page);
        file[(interval * page + FREE_MAPS[0]) * page + byte] &= !(1 << (number % 8));
    }
}

/// The streams of a file.
pub struct Msf {
    streams: Vec<Stream>,
}

#[derive(Default)]
pub struct Stream {
    pub bytes: Vec<u8>,
    page: usize,
    /// Where each of its pages is in the file.
    offsets: Vec<usize>,
}

impl Msf {
    pub fn read(file: Reader<'_>) -> Result<Msf> {
        let mut header = file;
        if header.bytes(MAGIC.len()).ok() != Some(MAGIC) {
            return Err(file.error("this is not a PDB"));
        }
        let place = header;
        let [page, _, _, directory_size, _] = header.words()?.map(|word| word as usize);
        if !page.is_power_of_two() || !(SMALL_PAGE..=16 * LARGE_PAGE).contains(&page) {
            return Err(place.error(format!("a PDB cannot have pages of {page} bytes")));
        }
        // Streams that share pages could be far larger than their file.
        let mut room = file.remaining();
        let mut gather = |pages: &mut Reader<'_>, size: usize| {
            let too_large = || pages.error("the streams of the PDB are larger than the file");
            room = room.checked_sub(size).ok_or_else(too_large)?;
            Stream::gather(file, page, pages, size)
        };
        let root = gather(&mut header, directory_size.div_ceil(page) * 4)?;
        let directory = root.parse(|mut pages| gather(&mut pages, directory_size))?;
        let streams = directory.parse(|mut reader| {
            let count = reader.u32()? as usize;
            let mut sizes = reader.block(count.saturating_mul(4))?;
            let size = |size| if size == ABSENT { 0 } else { size as usize };
            (0..count).map(|_| gather(&mut reader, size(sizes.u32()?))).collect()
        })?;
        Ok(Msf { streams })
    }

    pub fn stream(&self, number: usize) -> Option<&Stream> {
        self.streams.get(number)
    }
}

impl Stream {
    fn gather(file: Reader<'_>, page: usize, pages: &mut Reader<'_>, size: usize) -> Result<Self> {
        let mut stream = Stream { bytes: Vec::with_capacity(size), page, offsets: Vec::new() };
        while stream.bytes.len() < size {
            let (place, mut data) = (*pages, file.at(pages.u32()?.saturating_mul(page as u32)));
            stream.offsets.push(data.file_offset());
            let part = data.bytes(page.min(size - stream.bytes.len()));
            stream.bytes.extend(part.map_err(|_| place.error("a page is past the PDB's end"))?);
        }
        Ok(stream)
    }

    /// Calls `read` on the stream, and gives its error the offset in the file.
    pub fn parse<'a, T>(&'a self, read: impl FnOnce(Reader<'a>) -> Result<T>) -> Result<T> {
        read(Reader::new(&self.bytes, 0)).map_err(|mut error| {
            if let DiagnosticPlace::Offset(at) = &mut error.place {
                let within = (*at).min(self.bytes.len().saturating_sub(1));
                let start = self.offsets.get(within / self.page.max(1));
                *at = start.map_or(0, |start| start + within % self.page);
            }
            error
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn streams_step_over_the_maps_of_free_pages() {
        let long: Vec<u8> = (0..300_000u32).map(|at| (at % 251) as u8).collect();
        let file = write(&[b"", b"short", &long]);
        let msf = Msf::read(Reader::new(&file, 0)).unwrap();
        assert_eq!(msf.stream(1).unwrap().bytes, b"short");
        assert_eq!(msf.stream(2).unwrap().bytes, long);
        assert!(file[513 * SMALL_PAGE..515 * SMALL_PAGE].iter().all(|&byte| byte == 0xff));
    }
}
