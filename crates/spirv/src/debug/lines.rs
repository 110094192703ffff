//! `OpLine`, which any reader of SPIR-V takes.

use ferrofx_base::SourceMap;

use crate::types::Id;
use crate::writer::Writer;

pub(crate) struct Lines<'a> {
    sources: &'a SourceMap,
    files: Vec<(&'a str, Id)>,
    /// The block, file and line of the last mark.
    last: (Id, Id, u32),
}

impl<'a> Lines<'a> {
    pub(super) fn new(sources: &'a SourceMap) -> Self {
        Lines { sources, files: Vec::new(), last: (0, 0, 0) }
    }

    pub(super) fn mark(&mut self, w: &mut Writer, position: u32, embeds_sources: bool) {
        let Some(place) = self.sources.locate(position) else { return };
        let file = match self.files.iter().find(|(name, _)| *name == place.file) {
            Some(&(_, id)) => id,
            None => {
                let file = w.string(place.file);
                if embeds_sources {
                    w.embed_source(
                        file,
                        &String::from_utf8_lossy(self.sources.file_text(position)),
                    );
                }
                self.files.push_mut((place.file, file)).1
            }
        };
        let mark = (w.block, file, place.line);
        if std::mem::replace(&mut self.last, mark) != mark {
            w.code.push(spirv::Op::Line, &[file, place.line, place.column]);
        }
    }
}
