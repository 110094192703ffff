//! Keeps names from the HLSL clear of a language's own, where SPIRV-Cross does not.

use std::collections::{HashMap, HashSet};

const HEADER_WORDS: usize = 5;
const OP_NAME: u32 = 5;
const OP_MEMBER_NAME: u32 = 6;
const OP_ENTRY_POINT: u32 = 15;
const OP_TYPE_STRUCT: u32 = 30;

/// The words of a language, with spaces between them.
pub(crate) struct Reserved {
    /// Keywords, types and macros, which nothing may be called.
    pub keywords: &'static str,
    /// Functions and variables, which a member may share a name with.
    pub globals: &'static str,
    pub prefixes: &'static [&'static str],
}

impl Reserved {
    fn has(&self, name: &str, is_member: bool) -> bool {
        let is_in = |list: &str| list.split_ascii_whitespace().any(|word| word == name);
        is_in(self.keywords)
            || !is_member && is_in(self.globals)
            || self.prefixes.iter().any(|prefix| name.starts_with(prefix))
    }

    /// The name, or if it is reserved, one with `x_` before it.
    pub fn avoid(&self, name: &str, is_member: bool) -> String {
        if self.has(name, is_member) { format!("x_{name}") } else { name.into() }
    }

    /// A copy of a module in which every variable, type and member avoids these words. No two structs share a name
    /// either, as SPIRV-Cross would take two of one shape for the same, and mix up their members.
    pub fn rename_in(&self, module: &[u32]) -> Vec<u32> {
        let with_op = |op| instructions(module).filter(move |it| it[0] & 0xffff == op);
        let entry_point = with_op(OP_ENTRY_POINT).next().map(|it| it[2]);
        let structs: HashSet<u32> = with_op(OP_TYPE_STRUCT).map(|it| it[1]).collect();
        let (mut words, mut struct_names) = (module[..HEADER_WORDS].to_vec(), HashMap::new());
        for instruction in instructions(module) {
            let (op, start) = (instruction[0] & 0xffff, words.len());
            let name_at = match op {
                OP_NAME if Some(instruction[1]) != entry_point => 2,
                OP_MEMBER_NAME => 3,
                _ => {
                    words.extend_from_slice(instruction);
                    continue;
                }
            };
            let bytes = instruction[name_at..].iter().flat_map(|word| word.to_le_bytes());
            let bytes = Vec::from_iter(bytes.take_while(|&byte| byte != 0));
            let mut name = self.avoid(&String::from_utf8_lossy(&bytes), op == OP_MEMBER_NAME);
            if op == OP_NAME && structs.contains(&instruction[1]) {
                let earlier =
                    *struct_names.entry(name.clone()).and_modify(|it| *it += 1).or_insert(0);
                if earlier > 0 {
                    name = format!("{name}_namesake{earlier}");
                }
            }
            let mut name = name.into_bytes();
            name.resize((name.len() + 1).next_multiple_of(4), 0);
            words.extend_from_slice(&instruction[..name_at]);
            words.extend(name.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)));
            words[start] = ((words.len() - start) as u32) << 16 | op;
        }
        words
    }
}

fn instructions(module: &[u32]) -> impl Iterator<Item = &[u32]> {
    let mut rest = &module[HEADER_WORDS..];
    std::iter::from_fn(move || rest.split_off(..(*rest.first()? >> 16) as usize))
}
