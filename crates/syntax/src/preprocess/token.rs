//! Tokens, as the preprocessor and the parser both see them.

use ferrofx_base::type_names::Majority;
use ferrofx_base::{Interner, Span, Symbol};

/// The symbol of the empty string, which tokens of fixed spelling carry.
pub(crate) const NO_SYMBOL: Symbol = Symbol(0);

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token {
    pub kind: Kind,
    pub spacing: Spacing,
    /// In a macro's body: the parameter that this word names, counted from 1. For the parser: the bits below.
    pub mark: u8,
    pub pack_matrix: Option<Majority>,
    /// The spelling, unless the kind fixes it.
    pub symbol: Symbol,
    pub span: Span,
}

const _: () = assert!(size_of::<Token>() == 16);

/// What stands between a token and the one before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Spacing {
    Joined,
    Space,
    NewLine,
}

impl Token {
    /// It comes from a macro's expansion, and is not the first to.
    pub(super) const CONTINUES: u8 = 1;
    /// It comes from a macro's expansion, and is not the last to.
    pub(super) const IS_CONTINUED: u8 = 2;

    /// It is the first to come from an expansion, and its span is not the macro's, as it is an argument.
    pub(super) const IS_DISPLACED: u8 = 4;

    /// In C's expansion: it names a macro that was being expanded when it was read, so it never is.
    pub(super) const IS_PAINTED: u8 = 8;

    /// Whether reading up to the end of its span gives this token last.
    pub fn ends_text(&self) -> bool {
        self.mark & Token::IS_CONTINUED == 0
    }

    /// All that the parser makes of it, besides its symbol.
    #[inline]
    pub fn form(&self) -> u32 {
        self.kind as u32 | self.pack_matrix.map_or(0, |majority| majority as u32 + 1) << 8
    }

    #[inline]
    pub fn new(kind: Kind, symbol: Symbol, span: Span) -> Token {
        Token { kind, spacing: Spacing::Space, mark: 0, pack_matrix: None, symbol, span }
    }

    pub fn spelling<'a>(&self, names: &'a Interner) -> &'a [u8] {
        match self.kind.fixed_spelling() {
            "" => names.bytes(self.symbol),
            fixed => fixed.as_bytes(),
        }
    }

    /// Appends the token with the kind of spacing that it had.
    pub fn append_spaced(&self, names: &Interner, text: &mut Vec<u8>) {
        match self.spacing {
            Spacing::Joined => {}
            Spacing::Space => text.push(b' '),
            Spacing::NewLine => text.push(b'\n'),
        }
        text.extend_from_slice(self.spelling(names));
    }

    /// The token as a message names it.
    pub fn describe(&self, names: &Interner) -> String {
        match self.kind {
            Kind::End => "end of file".into(),
            Kind::EndOfLine => "end of line".into(),
            _ => format!("'{}'", String::from_utf8_lossy(self.spelling(names)).escape_debug())
                .replace("\\\"", "\""),
        }
    }
}

macro_rules! kinds {
    ($($name:ident $spelling:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Kind {
            /// An identifier or keyword. In FXC's dialect, `a::b` without spaces is one word.
            Word,
            Int,
            Float,
            Char,
            String,
            /// A byte that the language has no use for, or a malformed number in a macro's body.
            Stray,
            /// The text of a `#pragma`, in preprocessed text only.
            Pragma,
            /// In C's expansion: the end of an argument that is being expanded.
            EndOfArgument,
            EndOfLine,
            End,
            $($name,)*
        }

        impl Kind {
            pub fn fixed_spelling(self) -> &'static str {
                match self {
                    $(Kind::$name => $spelling,)*
                    _ => "",
                }
            }
        }
    };
}

kinds! {
    OpenParen "(" CloseParen ")" OpenBracket "[" CloseBracket "]" OpenBrace "{" CloseBrace "}"
    Comma "," Semicolon ";" Colon ":" ColonColon "::" Question "?" Dot "." Ellipsis "..." Arrow "->"
    Plus "+" Minus "-" Star "*" Slash "/" Percent "%" Amp "&" Pipe "|" Caret "^" Tilde "~" Bang "!"
    PlusPlus "++" MinusMinus "--" AmpAmp "&&" PipePipe "||" ShiftLeft "<<" ShiftRight ">>"
    Less "<" Greater ">" LessEqual "<=" GreaterEqual ">=" EqualEqual "==" BangEqual "!="
    Equal "=" PlusEqual "+=" MinusEqual "-=" StarEqual "*=" SlashEqual "/=" PercentEqual "%="
    AmpEqual "&=" PipeEqual "|=" CaretEqual "^=" ShiftLeftEqual "<<=" ShiftRightEqual ">>="
    Hash "#" HashHash "##" HashAt "#@"
    // A `>` or `>>` that the parser has found to end a template's arguments.
    CloseAngle ">" CloseAngles ">>"
}
