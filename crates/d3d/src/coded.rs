//! Enums whose variants have a number in a file and a name in a listing.

/// An enum whose variants have a number in a file and a name in a listing.
pub trait Coded: Copy + 'static {
    /// What the enum is called in an error.
    const WHAT: &'static str;
    /// Every variant.
    const ALL: &'static [Self];

    /// The variant with this number.
    fn from_code(code: u32) -> Option<Self>;
    /// Its name in a listing.
    fn name(self) -> &'static str;

    /// The variant with this name, in any letter case.
    fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|item| item.name().eq_ignore_ascii_case(name))
    }

    /// The variant with this number, or an error at `offset`.
    #[doc(hidden)]
    #[inline]
    fn decode(code: u32, offset: usize) -> crate::Result<Self> {
        Self::from_code(code).ok_or_else(|| unknown(Self::WHAT, code, offset))
    }
}

#[cold]
fn unknown(what: &str, code: u32, offset: usize) -> ferrofx_base::Diagnostic {
    ferrofx_base::Diagnostic::malformed(offset, format!("unknown {what} {code}"))
}

macro_rules! coded {
    ($($(#[$meta:meta])* $name:ident: $repr:ident, $what:literal {
        $($(#[$variant_meta:meta])* $variant:ident $code:literal $text:literal;)*
    })*) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr($repr)]
        pub enum $name {
            $($(#[$variant_meta])* $variant = $code,)*
        }

        impl $crate::Coded for $name {
            const WHAT: &'static str = $what;
            const ALL: &'static [Self] = &[$(Self::$variant),*];

            #[inline]
            fn from_code(code: u32) -> Option<Self> {
                match code {
                    $($code => Some(Self::$variant),)*
                    _ => None,
                }
            }

            fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }
        }
    )*};
}
pub(crate) use coded;
