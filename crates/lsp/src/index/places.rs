//! Between the compiler's offsets and places in files.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use ferrofx_base::{SourceMap, Span};

use crate::files::Reads;
use crate::text::Text;

/// Some bytes of one version of a file.
#[derive(Clone)]
pub struct Place {
    pub text: Arc<Text>,
    pub bytes: Range<usize>,
}

impl PartialEq for Place {
    fn eq(&self, other: &Place) -> bool {
        self.bytes == other.bytes && self.text.name.key == other.text.name.key
    }
}

/// A file, for one of the times that it was included.
pub struct Inclusion {
    pub text: Arc<Text>,
    start: u32,
}

impl Inclusion {
    pub fn offset(&self, byte: usize) -> u32 {
        self.start + byte.saturating_sub(self.text.mark_len()) as u32
    }

    /// Nothing for an offset in another file.
    pub fn byte(&self, offset: u32) -> Option<usize> {
        let byte = offset.checked_sub(self.start)? as usize + self.text.mark_len();
        (byte <= self.text.as_str().len()).then_some(byte)
    }

    /// The part of a span that starts in this file.
    pub fn bytes(&self, span: Span) -> Option<Range<usize>> {
        let start = self.byte(span.start)?;
        Some(start..self.byte(span.end.max(span.start)).unwrap_or(self.text.as_str().len()))
    }
}

/// The files of one compile, by their offsets.
pub struct Places(Vec<Inclusion>);

impl Places {
    pub fn new(sources: &SourceMap, root: &Arc<Text>, reads: &Reads) -> Places {
        let inclusions = sources.files().enumerate().filter_map(|(number, (name, start, _))| {
            let text =
                if number == 0 { root.clone() } else { reads.text(Path::new(name)).ok()?? };
            Some(Inclusion { text, start })
        });
        Places(inclusions.collect())
    }

    pub fn all(&self) -> &[Inclusion] {
        &self.0
    }

    pub fn of_file(&self, key: &Path) -> impl Iterator<Item = &Inclusion> + Clone {
        self.0.iter().filter(move |it| it.text.name.key == key)
    }

    /// What the caller's macros and the predefined ones come from is no file.
    pub fn inclusion(&self, offset: u32) -> Option<&Inclusion> {
        let last = self.0[..self.0.partition_point(|it| it.start <= offset)].last()?;
        last.byte(offset).map(|_| last)
    }

    pub fn place(&self, span: Span) -> Option<Place> {
        let inclusion = self.inclusion(span.start)?;
        Some(Place { text: inclusion.text.clone(), bytes: inclusion.bytes(span)? })
    }
}
