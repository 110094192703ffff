//! The versions of HLSL.

use std::fmt;

use crate::Profile;

/// Which HLSL a source is written in. FXC's comes before DXC's versions, which are in the order of their years.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Dialect {
    /// The language and the preprocessor of FXC.
    #[default]
    Fxc,
    /// DXC's `-HV 2016`.
    Hlsl2016,
    /// Adds enums.
    Hlsl2017,
    /// Adds 16-bit types.
    Hlsl2018,
    /// Adds templates, operator overloading, bit-fields and short-circuit operators.
    Hlsl2021,
    /// The version in the making, whose literals have C's types.
    Hlsl202x,
}

impl Dialect {
    /// Every dialect, oldest first.
    pub const ALL: [Dialect; 6] = {
        use Dialect::*;
        [Fxc, Hlsl2016, Hlsl2017, Hlsl2018, Hlsl2021, Hlsl202x]
    };

    /// FXC's up to shader model 5.1, and HLSL 2021 from 6.0.
    pub fn default_for(profile: Profile) -> Dialect {
        if profile.at_least(6, 0) { Dialect::Hlsl2021 } else { Dialect::Fxc }
    }

    /// As `ferrofx --hlsl` spells it: `fxc`, or a year such as `2021`.
    pub fn name(self) -> &'static str {
        match self {
            Dialect::Fxc => "fxc",
            Dialect::Hlsl2016 => "2016",
            Dialect::Hlsl2017 => "2017",
            Dialect::Hlsl2018 => "2018",
            Dialect::Hlsl2021 => "2021",
            Dialect::Hlsl202x => "202x",
        }
    }

    /// The dialect with this [name](Self::name).
    pub fn parse(name: &str) -> Option<Dialect> {
        Dialect::ALL.into_iter().find(|dialect| dialect.name() == name)
    }

    /// Whether it is FXC's, and not one of DXC's.
    #[inline]
    pub fn is_fxc(self) -> bool {
        self == Dialect::Fxc
    }
}

impl fmt::Display for Dialect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Dialect::Fxc => f.write_str("FXC's HLSL"),
            _ => write!(f, "HLSL {}", self.name()),
        }
    }
}
