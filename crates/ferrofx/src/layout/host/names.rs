//! Turns a shader's names into identifiers of the host's language.

use std::collections::HashMap;

pub(super) struct Language {
    /// Separated by spaces.
    keywords: &'static str,
    /// Whether the standard headers, or the compiler, may define the name.
    is_predefined: fn(&str) -> bool,
}

/// C and C++, with the macros that common compilers and headers define in lower case.
pub(super) const C: Language = Language {
    keywords: "alignas alignof and and_eq asm auto bitand bitor bool break case catch char class \
        co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue \
        contract_assert decltype default delete do double dynamic_cast else enum explicit export extern false \
        float for friend goto if inline int long mutable namespace new noexcept not not_eq nullptr operator or \
        or_eq private protected public register reinterpret_cast requires restrict return short signed sizeof \
        static static_assert static_cast struct switch template this thread_local throw true try typedef typeid \
        typename typeof typeof_unqual union unsigned using virtual void volatile while xor xor_eq \
        _Alignas _Alignof _Atomic _BitInt _Bool _Complex _Countof _Generic _Imaginary _Noreturn _Pragma \
        _Static_assert _Thread_local _Accum _Fract _Sat _Nonnull _Nullable _LP64 _WIN32 _WIN64 _MSC_VER _DEBUG \
        _GNU_SOURCE _STDINT_H _STDDEF_H _FEATURES_H NULL FERROFX_ASSERT offsetof std main errno stdin stdout stderr \
        linux unix i386 near far small pascal cdecl interface",
    is_predefined: |name| {
        let starts_with = |stems: &[&str]| stems.iter().any(|stem| name.starts_with(stem));
        let ends_with = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
        let is_type = starts_with(&[
            "int",
            "uint",
            "size",
            "ptrdiff",
            "wchar",
            "char",
            "max_align",
            "nullptr",
        ]);
        let is_limit =
            starts_with(&["INT", "UINT", "SIZE", "PTRDIFF", "WCHAR", "WINT", "SIG_ATOMIC"]);
        let is_float =
            starts_with(&["_Float", "_Decimal"]) && name.contains(|it: char| it.is_ascii_digit());
        is_type && ends_with(&["_t"])
            || is_limit && ends_with(&["_MAX", "_MIN", "_WIDTH"])
            || is_float && !ends_with(&["_"])
    },
};

/// With the names that the structs use, which a struct of the same name would hide.
pub(super) const RUST: Language = Language {
    keywords: "_ abstract as async await become box break const continue crate do dyn else enum extern false final \
        fn for gen if impl in let loop macro match mod move mut override priv pub ref return self Self static \
        struct super trait true try type typeof unsafe unsized use virtual where while yield \
        f32 f64 i16 i32 i64 u8 u16 u32 u64 core Default",
    is_predefined: |_| false,
};

/// The identifiers of one scope.
pub(super) struct Names {
    language: &'static Language,
    /// With each, the last number that was put after it to tell a later one apart.
    taken: HashMap<String, u32>,
}

impl Names {
    pub fn new(language: &'static Language) -> Names {
        Names { language, taken: HashMap::new() }
    }

    /// An identifier that is like `name`, and unlike every other.
    pub fn add(&mut self, name: &str) -> String {
        let stem = self.identifier(name);
        let (mut unique, mut number) = (stem.clone(), self.taken.get(&stem).copied().unwrap_or(1));
        while self.taken.contains_key(&unique) {
            number += 1;
            unique = format!("{}_{number}", stem.trim_end_matches('_'));
        }
        self.taken.insert(unique.clone(), 1);
        self.taken.insert(stem, number);
        unique
    }

    /// Names that are valid as they are go first, so that none loses its spelling to one that had to change.
    pub fn add_all<'a>(&mut self, names: impl Iterator<Item = &'a str> + Clone) -> Vec<String> {
        let keep = |name| (self.identifier(name) == name).then(|| self.add(name));
        let kept: Vec<_> = names.clone().map(keep).collect();
        names.zip(kept).map(|(name, kept)| kept.unwrap_or_else(|| self.add(name))).collect()
    }

    fn identifier(&self, name: &str) -> String {
        let mut name = name.replace("::", "_").replace(|it: char| !it.is_ascii_alphanumeric(), "_");
        // C's compilers keep every name that starts with two underscores for themselves.
        if name.starts_with("__") || !name.starts_with(|first: char| !first.is_ascii_digit()) {
            name.insert(0, 'x');
        }
        let Language { keywords, is_predefined } = self.language;
        if is_predefined(&name) || keywords.split(' ').any(|keyword| keyword == name) {
            name += if name == "_" { "0" } else { "_" };
        }
        name
    }
}
