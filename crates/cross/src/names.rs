//! Keeps names from the HLSL clear of a language's own, where SPIRV-Cross does not.

const HEADER_WORDS: usize = 5;
const OP_NAME: u32 = 5;
const OP_MEMBER_NAME: u32 = 6;
const OP_ENTRY_POINT: u32 = 15;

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

    /// A copy of a module in which every variable, type and member avoids these words.
    pub fn rename_in(&self, module: &[u32]) -> Vec<u32> {
        let (header, mut rest) = module.split_at(HEADER_WORDS);
        let (mut words, mut entry_point) = (header.to_vec(), 0);
        while let Some(&first) = rest.first() {
            let instruction;
            (instruction, rest) = rest.split_at((first >> 16) as usize);
            let (op, start) = (first & 0xffff, words.len());
            let name_at = match op {
                OP_NAME if instruction[1] != entry_point => 2,
                OP_MEMBER_NAME => 3,
                _ => {
                    if op == OP_ENTRY_POINT {
                        entry_point = instruction[2];
                    }
                    words.extend_from_slice(instruction);
                    continue;
                }
            };
            let bytes = instruction[name_at..].iter().flat_map(|word| word.to_le_bytes());
            let bytes = Vec::from_iter(bytes.take_while(|&byte| byte != 0));
            let mut name =
                self.avoid(&String::from_utf8_lossy(&bytes), op == OP_MEMBER_NAME).into_bytes();
            name.resize((name.len() + 1).next_multiple_of(4), 0);
            words.extend_from_slice(&instruction[..name_at]);
            words.extend(name.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)));
            words[start] = ((words.len() - start) as u32) << 16 | op;
        }
        words
    }
}
