//! The module's symbols: how it was compiled, then the entry point with its variables and inlined calls, nested.

use ferrofx_base::IdVec;

use super::lines::{CODE_SECTION, Row, write_steps};
use super::record::{FIRST_TYPE, Put, REGISTER_BYTES, symbol};
use super::types::Types;
use crate::debug::{CallId, DebugInfo, Location, Role, Type, Variable};
use crate::sm4::Register;

const FORMAT: u32 = 4;
const HLSL: u32 = 0x10;
/// Beside the language: it was compiled for edit and continue, as Microsoft's shaders say.
const EDITABLE: u32 = 1 << 8;
const SHADER_MACHINE: u16 = 0x100;
/// Debuggers ask for the version of Microsoft's compiler whose output this follows.
const VERSION: [u16; 4] = [10, 1, 0, 0];
/// The procedure has its own calling convention, and its variables have ranges.
const PROCEDURE_FLAGS: u8 = 0xa0;
const IS_PARAMETER: u16 = 1;
const IS_AGGREGATE: u16 = 8;
const IS_RESULT: u16 = 0x80;
/// In a range, beside its number of indices.
const IS_PART: u16 = 4;
/// Where a procedure or an inlined call has the offset of the record that ends it.
const END_FIELD: u32 = 8;

/// These bounds keep a record's length, and a range's, in 16 bits.
const ROWS_IN_A_RECORD: usize = 1024;
const LONGEST_DEFINES: usize = 0xe000;
const LONGEST_RANGE: u32 = 0xf000;

struct Symbols<'a> {
    out: Vec<u8>,
    info: &'a DebugInfo<'a>,
    types: &'a Types,
    rows: &'a IdVec<CallId, Vec<Row>>,
    start: u32,
}

/// Returns the symbols, and the offset of the entry point's.
pub(super) fn write(
    info: &DebugInfo<'_>,
    types: &Types,
    rows: &IdVec<CallId, Vec<Row>>,
) -> (Vec<u8>, u32) {
    let start = info.lines.first().map_or(0, |line| line.offset);
    let mut symbols = Symbols { out: Vec::new(), info, types, rows, start };
    symbols.settings();
    let entry = symbols.out.len() as u32;
    let mut callees = vec![Vec::new(); info.calls.len()];
    for (id, call) in info.calls.enumerate().rev().filter(|&(id, _)| !rows[id].is_empty()) {
        call.caller.into_iter().for_each(|(caller, _)| callees[caller.0 as usize].push(id));
    }
    let mut variables = vec![Vec::new(); info.calls.len()];
    info.variables.iter().for_each(|it| variables[it.call.0 as usize].push(it));

    // The calls that are open, with their records.
    let (mut open, mut next) = (Vec::<(CallId, u32)>::new(), Some(CallId(0)));
    loop {
        if let Some(call) = next {
            let record = match open.last() {
                Some(&(_, caller)) => symbols.open_call(call, caller),
                None => symbols.open_entry(),
            };
            variables[call.0 as usize].iter().for_each(|variable| symbols.variable(variable));
            open.push((call, record));
        } else if let Some((_, record)) = open.pop() {
            symbols
                .close(record, if open.is_empty() { symbol::END } else { symbol::INLINE_SITE_END });
        }
        let Some(&(innermost, _)) = open.last() else { return (symbols.out, entry) };
        next = callees[innermost.0 as usize].pop();
    }
}

impl Symbols<'_> {
    /// Debuggers read these to compile the shader again after an edit.
    fn settings(&mut self) {
        let (info, out) = (self.info, self.out.words(&[FORMAT]));
        out.record(symbol::COMPILER, |out| {
            out.words(&[HLSL | EDITABLE]).halves(&[SHADER_MACHINE]);
            out.halves(&VERSION).halves(&VERSION).name(info.compiler)
        });
        out.record(symbol::ENVIRONMENT, |out| {
            out.push(1);
            out.name("hlslFlags").name(&format!("{:#x}", info.flags));
            out.name("hlslTarget").name(&info.profile).name("hlslEntry").name(&info.entry);
            if !info.defines.is_empty() {
                let end = out.name("hlslDefines").len() + LONGEST_DEFINES;
                for (name, value) in info.defines {
                    let define = format!(" /D{name}={value}").replace('\0', " ");
                    out.extend(if out.len() + define.len() < end {
                        define.as_bytes()
                    } else {
                        b" "
                    });
                    out.truncate(end);
                }
                out.push(0);
            }
            out.name("")
        });
    }

    fn open_entry(&mut self) -> u32 {
        let signature = self.types.signatures[self.info.calls[CallId(0)].function];
        let length = self.info.code_size - self.start;
        self.out.record(symbol::PROCEDURE, |out| {
            out.words(&[0, 0, 0, length, 0, length, signature, self.start]).halves(&[CODE_SECTION]);
            out.push(PROCEDURE_FLAGS);
            out.name(&self.info.entry)
        })
    }

    /// A long call takes several records, of which the last stays open.
    fn open_call(&mut self, call: CallId, caller: u32) -> u32 {
        let (id, mut last) = (self.info.calls[call].function, None);
        for rows in self.rows[call].chunks(ROWS_IN_A_RECORD) {
            last.into_iter().for_each(|record| self.close(record, symbol::INLINE_SITE_END));
            last = Some(self.out.record(symbol::INLINE_SITE, |out| {
                out.words(&[caller, 0, FIRST_TYPE + id.0]);
                write_steps(out, rows, &self.info.functions[id], self.start);
                out
            }));
        }
        last.expect("the call has code")
    }

    fn close(&mut self, opener: u32, kind: u16) {
        let end = self.out.record(kind, |out| out);
        self.out.patch(opener + END_FIELD, end);
    }

    fn variable(&mut self, variable: &Variable) {
        let is_scalar = matches!(self.info.types[variable.ty], Type::Scalar(_));
        let (role, name) = match variable.role {
            Role::Local => (0, variable.name.to_string()),
            Role::Parameter => (IS_PARAMETER, variable.name.to_string()),
            Role::Result => (IS_RESULT, format!("<{} return value>", variable.name)),
        };
        let flags = role | if is_scalar { 0 } else { IS_AGGREGATE };
        let ty = self.types.numbers[variable.ty];
        self.out.record(symbol::LOCAL, |out| out.words(&[ty]).halves(&[flags]).name(&name));
        for Location { bytes, code, home } in &variable.locations {
            let is_array = home.register == Register::IndexableTemp;
            let index = match is_array {
                true => home.number,
                false => home.number * REGISTER_BYTES + 4 * u32::from(home.lane),
            };
            let is_part = !is_scalar && (!is_array || bytes.start > 0);
            let flags = (1 + u16::from(home.point.is_some())) | if is_part { IS_PART } else { 0 };
            for start in code.clone().step_by(LONGEST_RANGE as usize) {
                self.out.record(symbol::HLSL_RANGE, |out| {
                    out.halves(&[
                        home.register as u16,
                        flags,
                        bytes.start as u16,
                        bytes.len() as u16,
                    ]);
                    out.words(&[start])
                        .halves(&[CODE_SECTION, (code.end - start).min(LONGEST_RANGE) as u16]);
                    out.words(&[index]).words(home.point.as_slice())
                });
            }
        }
    }
}
