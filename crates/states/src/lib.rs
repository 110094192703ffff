//! Internal to ferrofx: the states that an effect can set, and their named values.
//!
//! Uses `base`. The checker reads these tables for the names, and the effect formats for the numbers.
//! A compiled effect knows a state by its position in its format's table. Names match in any case.

mod d3d10;
mod d3d9;

use ferrofx_base::{Features, Profile};

pub use d3d9::D3D9;
pub use d3d10::D3D10;

#[derive(Debug)]
pub struct State {
    pub name: &'static str,
    pub home: Home,
    pub kind: Kind,
    pub indexing: Indexing,
    pub values: Values,
}

pub type Values = &'static [(&'static str, u32)];

/// The kind of block that a state belongs in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    Pass,
    /// In Direct3D 9 a pass can set these too, with the sampler's index.
    Sampler,
    Blend,
    DepthStencil,
    Rasterizer,
}

/// What a state is set to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Bool,
    Uint,
    Byte,
    /// Packed in one integer, or as four numbers.
    Colour,
    /// With the number of lanes; a matrix has 16.
    Floats(u8),
    /// Any number of registers, of `float`, `int` or `bool`.
    Registers(Registers),
    Texture,
    Sampler,
    Shader(ferrofx_base::Stage),
    Block(Home),
    RenderTargetView,
    DepthStencilView,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Registers {
    Float,
    Int,
    Bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Indexing {
    None,
    /// With the number of indices.
    Required(u32),
    /// One of [`RENDER_TARGETS`] from `fx_4_1` on, where no index means all of them.
    EachTarget,
}

pub const RENDER_TARGETS: u32 = 8;

impl Kind {
    pub fn is_numeric(self) -> bool {
        use Kind::*;
        matches!(self, Bool | Uint | Byte | Colour | Floats(_) | Registers(_))
    }
}

impl State {
    pub fn value(&self, name: &[u8]) -> Option<u32> {
        self.values
            .iter()
            .find(|value| value.0.as_bytes().eq_ignore_ascii_case(name))
            .map(|it| it.1)
    }

    pub fn value_name(&self, value: u32) -> Option<&'static str> {
        self.values.iter().find(|named| named.1 == value).map(|named| named.0)
    }
}

/// The table of an effect profile.
pub fn table(profile: Profile) -> &'static [State] {
    if profile.has(Features::PASS_STATES) { D3D9 } else { D3D10 }
}

pub fn position(table: &[State], name: &[u8]) -> Option<usize> {
    // Many names have one length, and it is their ends that differ.
    let last = name.last()? | 0x20;
    table.iter().map(|state| state.name.as_bytes()).position(|known| {
        known.len() == name.len()
            && known[name.len() - 1] | 0x20 == last
            && known.eq_ignore_ascii_case(name)
    })
}

/// The position of a state that the compiler itself names.
pub fn known(table: &[State], name: &str) -> usize {
    position(table, name.as_bytes()).expect("the table has it")
}

const BOOL: Values = &[("FALSE", 0), ("TRUE", 1)];

/// Sections of `Home, Indexing: { Name Kind VALUES; ... }`.
macro_rules! states {
    ($($home:ident, $indexing:expr => { $($name:ident: $kind:expr $(, $values:ident)?;)* })*) => {
        &[$($(State {
            name: stringify!($name),
            home: Home::$home,
            kind: $kind,
            indexing: $indexing,
            values: states!(@values $($values)?),
        },)*)*]
    };
    (@values) => { &[] };
    (@values $values:ident) => { $values };
}
use states;
