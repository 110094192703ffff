//! The macros that exist before the first line.

use ferrofx_base::{Code, CompileFlags, Diagnostic, Dialect, Interner, Span, Version};

use super::expand::quoted;
use super::lexer::Lines;
use super::macros::{Builtin, MacroForm, Macros, SavedMacro};
use super::runs::Event;
use super::token::{Kind, Token};
use super::{Preprocessor, literal};
use crate::Language;

/// DXC's numbers for the stages, by the prefixes of their profiles.
const STAGES: [(&str, &str, &str); 9] = [
    ("ps", "__SHADER_STAGE_PIXEL", "0"),
    ("vs", "__SHADER_STAGE_VERTEX", "1"),
    ("gs", "__SHADER_STAGE_GEOMETRY", "2"),
    ("hs", "__SHADER_STAGE_HULL", "3"),
    ("ds", "__SHADER_STAGE_DOMAIN", "4"),
    ("cs", "__SHADER_STAGE_COMPUTE", "5"),
    ("lib", "__SHADER_STAGE_LIBRARY", "6"),
    ("ms", "__SHADER_STAGE_MESH", "13"),
    ("as", "__SHADER_STAGE_AMPLIFICATION", "14"),
];

/// Clang's questions about its own extensions. The answer to each is 0.
const QUESTIONS: [&str; 5] =
    ["__has_attribute", "__has_builtin", "__has_cpp_attribute", "__has_extension", "__has_feature"];

struct Table<'a> {
    macros: Macros,
    names: &'a mut Interner,
}

impl Table<'_> {
    fn add(&mut self, name: &str, form: MacroForm, number: Option<&str>) {
        let start = self.macros.tokens.len();
        let number = number.map(|text| self.names.intern(text.as_bytes()));
        self.macros.tokens.extend(number.map(|it| Token::new(Kind::Int, it, Span::NONE)));
        let body = start..self.macros.tokens.len();
        self.macros.define(self.names.intern(name.as_bytes()), Span::NONE, form, body);
    }

    fn number(&mut self, name: &str, value: &str) {
        self.add(name, MacroForm::Object, Some(value));
    }

    fn add_those_of_dxc(&mut self, Language { dialect, profile, flags, is_for_spirv }: Language) {
        let year = if dialect == Dialect::Hlsl202x { "2029" } else { dialect.name() };
        self.number("__HLSL_VERSION", year);
        let Version(major, minor) = profile.version;
        for (name, value) in [
            ("__hlsl_dx_compiler", "1"),
            ("__DXC_VERSION_MAJOR", "1"),
            ("__DXC_VERSION_MINOR", "9"),
            ("__DXC_VERSION_RELEASE", "0"),
            ("__DXC_VERSION_COMMITS", "0"),
            ("__SHADER_TARGET_MAJOR", &major.to_string()),
            ("__SHADER_TARGET_MINOR", &minor.to_string()),
        ] {
            self.number(name, value);
        }
        for (prefix, name, value) in STAGES {
            self.number(name, value);
            if prefix == profile.stage.prefix() {
                self.number("__SHADER_TARGET_STAGE", value);
            }
        }
        if flags.contains(CompileFlags::ENABLE_16BIT_TYPES) {
            self.number("__HLSL_ENABLE_16_BIT", "1");
        }
        if is_for_spirv {
            self.number("__spirv__", "1");
        }
        for name in QUESTIONS {
            self.add(name, MacroForm::Function { parameters: 1 }, Some("0"));
        }
        self.add("__COUNTER__", MacroForm::Builtin(Builtin::Counter), None);
        self.add("_Pragma", MacroForm::Builtin(Builtin::Pragma), None);
        self.add("__has_include", MacroForm::Builtin(Builtin::HasInclude), None);
    }
}

/// The macros that the last few languages start with. To intern their names again is much of a small compile's fixed cost.
#[derive(Default)]
pub(crate) struct Predefined(Vec<(Language, Vec<Token>, Vec<SavedMacro>)>);

impl Predefined {
    /// Like [`predefined`]. `names` must be the same each time.
    pub(super) fn macros(
        &mut self,
        language: Language,
        names: &mut Interner,
        by_symbol: Vec<u32>,
    ) -> Macros {
        const MOST: usize = 32;
        if let Some((_, tokens, defined)) = self.0.iter().find(|it| it.0 == language) {
            let mut macros = Macros::new(by_symbol);
            macros.define_again(defined, tokens, 0);
            return macros;
        }
        let macros = predefined(language, names, by_symbol);
        self.0.truncate(MOST - 1);
        self.0.insert(0, (language, macros.tokens.clone(), macros.save_from(0)));
        macros
    }
}

/// `by_symbol` is blank, and of any length.
pub(super) fn predefined(language: Language, names: &mut Interner, by_symbol: Vec<u32>) -> Macros {
    let mut table = Table { macros: Macros::new(by_symbol), names };
    if language.dialect.is_fxc() {
        table.add("D3DX_VERSION", MacroForm::Object, Some("0xa2f"));
        table.add("HLSL_VERSION", MacroForm::Object, Some("0x2"));
        for name in ["D3D10_COMPILER", "D3DX", "DIRECT3D"] {
            table.add(name, MacroForm::Object, None);
        }
    } else {
        table.add_those_of_dxc(language);
    }
    table.add("__LINE__", MacroForm::Builtin(Builtin::Line), None);
    table.add("__FILE__", MacroForm::Builtin(Builtin::File), None);
    table.macros
}

impl Preprocessor<'_> {
    /// Returns false if the name stays as it is.
    pub(super) fn expand_builtin(&mut self, name: Token, builtin: Builtin, lines: Lines) -> bool {
        let place = self.sources.locate(self.lexer.offset());
        let (kind, spelling) = match (builtin, place) {
            (Builtin::HasInclude, _) => return false,
            (Builtin::Pragma, _) => return self.read_pragma_operator(name, lines),
            (Builtin::Counter, _) => {
                self.counter += 1;
                (Kind::Int, (self.counter - 1).to_string().into_bytes())
            }
            (Builtin::Line, Some(place)) => (Kind::Int, place.line.to_string().into_bytes()),
            (Builtin::File, Some(place)) => (Kind::String, quoted(b'"', place.file.as_bytes())),
            (Builtin::Line | Builtin::File, None) => return true,
        };
        self.expansions.pending.push(Token::new(kind, self.names.intern(&spelling), name.span));
        self.finish_expansion(name, 1);
        true
    }

    /// In a macro's argument it waits for its place in the result, and in a directive it means nothing.
    fn read_pragma_operator(&mut self, name: Token, lines: Lines) -> bool {
        if lines == Lines::Stop || self.rescan.is_in_argument() {
            return false;
        }
        self.log(Event::Effect);
        let tokens = [(); 3].map(|()| self.next_unexpanded(lines));
        if tokens.map(|token| token.kind) != [Kind::OpenParen, Kind::String, Kind::CloseParen] {
            let message = "syntax error: '_Pragma' takes a string in parentheses";
            self.report(Diagnostic::error(Code::DirectiveSyntax, name.span, message));
            return true;
        }
        let mut text = Vec::new();
        literal::append_string(self.names.bytes(tokens[1].symbol), &mut text);
        // Each becomes a file of the source map, which takes as much memory as several tokens.
        if self.charge(text.len() + 16, name.span) {
            self.pragma_operator(text, name.span);
        }
        true
    }
}
