//! The places of instructions in the source, as LLVM's debug metadata. `llc` turns them into `.loc` directives.

use std::fmt::Write;

use ferrofx_base::SourceMap;

/// The nodes that every module has, in the order of their numbers.
const UNIT: u32 = 0;
const SUBPROGRAM: u32 = 1;
const FIRST_FREE: u32 = 2;

pub(crate) struct Lines<'a> {
    sources: &'a SourceMap,
    /// The number of the first node. Those below it belong to loops.
    first: u32,
    /// Each has a node, after the fixed ones.
    files: Vec<&'a str>,
}

impl<'a> Lines<'a> {
    pub fn new(sources: &'a SourceMap, first: u32) -> Self {
        Lines { sources, first, files: sources.files().map(|file| file.0).take(1).collect() }
    }

    /// What follows an instruction from this position.
    pub fn suffix(&mut self, position: u32) -> String {
        let Some(at) = self.sources.locate_in_file(position) else { return String::new() };
        let file = self.files.iter().position(|&name| name == at.file).unwrap_or_else(|| {
            self.files.push(at.file);
            self.files.len() - 1
        });
        let (line, scope) = (at.line, self.first + FIRST_FREE + file as u32);
        format!(", !dbg !DILocation(line: {line}, scope: !{scope})")
    }

    /// What follows the function's signature.
    pub fn attachment(&self) -> String {
        format!(" !dbg !{}", self.first + SUBPROGRAM)
    }

    pub fn write_nodes(&self, text: &mut String) -> std::fmt::Result {
        let (unit, subprogram) = (self.first + UNIT, self.first + SUBPROGRAM);
        let (main, version) = (
            file(self.files.first().unwrap_or(&"")),
            self.first + FIRST_FREE + self.files.len() as u32,
        );
        writeln!(text, "\n!llvm.dbg.cu = !{{!{unit}}}\n!llvm.module.flags = !{{!{version}}}")?;
        writeln!(
            text,
            "!{unit} = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: {main}, emissionKind: LineTablesOnly)"
        )?;
        writeln!(
            text,
            "!{subprogram} = distinct !DISubprogram(name: \"main\", file: {main}, \
             type: !DISubroutineType(types: !{{}}), spFlags: DISPFlagDefinition, unit: !{unit})"
        )?;
        for (node, name) in (self.first + FIRST_FREE..).zip(&self.files) {
            let file = file(name);
            writeln!(
                text,
                "!{node} = !DILexicalBlockFile(scope: !{subprogram}, file: {file}, discriminator: 0)"
            )?;
        }
        writeln!(text, "!{version} = !{{i32 2, !\"Debug Info Version\", i32 3}}")
    }
}

fn file(name: &str) -> String {
    let escape = |byte: u8| match byte {
        b' '..=b'~' if !b"\"\\".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:02X}"),
    };
    format!(
        "!DIFile(filename: \"{}\", directory: \"\")",
        name.bytes().map(escape).collect::<String>()
    )
}
