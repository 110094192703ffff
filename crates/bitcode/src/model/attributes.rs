//! Attributes of functions, calls and their parameters.

use std::ops::Index;

use ferrofx_base::{IdVec, Name};

use super::pool::ContentIndex;
use super::value::AttributesId;

macro_rules! attribute_flags {
    ($($name:ident $code:literal $text:literal;)*) => {
        bitflags::bitflags! {
            /// The attributes that carry no value. Each one's bit is its code in bitcode.
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
            pub struct AttributeFlags: u64 {
                $(const $name = 1 << $code;)*
            }
        }

        impl AttributeFlags {
            /// Each flag's keyword, in the order that LLVM prints them.
            pub const KEYWORDS: &[(Self, &str)] = &[$((Self::$name, $text)),*];
        }
    };
}

attribute_flags! {
    ALWAYS_INLINE 2  "alwaysinline";
    BY_VAL        3  "byval";
    COLD          36 "cold";
    CONVERGENT    43 "convergent";
    INLINE_HINT   4  "inlinehint";
    IN_REG        5  "inreg";
    NO_ALIAS      9  "noalias";
    NO_BUILTIN    10 "nobuiltin";
    NO_CAPTURE    11 "nocapture";
    NO_DUPLICATE  12 "noduplicate";
    NO_INLINE     14 "noinline";
    NON_NULL      39 "nonnull";
    NO_RETURN     17 "noreturn";
    NO_UNWIND     18 "nounwind";
    OPT_SIZE      19 "optsize";
    OPT_NONE      37 "optnone";
    READ_NONE     20 "readnone";
    READ_ONLY     21 "readonly";
    ARG_MEM_ONLY  45 "argmemonly";
    RETURNED      22 "returned";
    SIGN_EXT      24 "signext";
    STRUCT_RET    29 "sret";
    ZERO_EXT      34 "zeroext";
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum AttributeTarget {
    Result,
    Parameter(u32),
    #[default]
    Function,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct AttributeGroup {
    pub target: AttributeTarget,
    pub flags: AttributeFlags,
    /// In bytes, or 0.
    pub align: u64,
    /// In bytes, or 0.
    pub dereferenceable: u64,
    /// Keys and values, such as `"fp32-denorm-mode"="ftz"`, sorted by key. A value may be empty.
    pub strings: Vec<(Name, Name)>,
}

/// A module's lists of attributes.
#[derive(Clone, Debug)]
pub struct Attributes {
    lists: IdVec<AttributesId, Box<[AttributeGroup]>>,
    index: ContentIndex,
}

impl AttributesId {
    pub const NONE: Self = Self(0);
}

impl Default for Attributes {
    fn default() -> Self {
        Self { lists: vec![Box::default()].into(), index: ContentIndex::default() }
    }
}

impl Attributes {
    pub fn ids(&self) -> impl ExactSizeIterator<Item = AttributesId> + use<> {
        self.lists.ids()
    }

    /// `groups` are in the order of [`AttributeTarget`]'s variants, and none is empty.
    pub fn intern(&mut self, groups: &[AttributeGroup]) -> AttributesId {
        if groups.is_empty() {
            return AttributesId::NONE;
        }
        let found = self.index.find_or_claim(groups, self.lists.next_id().0, |id| {
            *self.lists[AttributesId(id)] == *groups
        });
        found.map_or_else(|| self.lists.push(groups.into()), AttributesId)
    }

    /// A list with flags on the function alone.
    pub fn of_function(&mut self, flags: AttributeFlags) -> AttributesId {
        if flags.is_empty() {
            return AttributesId::NONE;
        }
        self.intern(&[AttributeGroup { flags, ..AttributeGroup::default() }])
    }

    pub fn group(&self, id: AttributesId, target: AttributeTarget) -> Option<&AttributeGroup> {
        self[id].iter().find(|group| group.target == target)
    }
}

impl Index<AttributesId> for Attributes {
    type Output = [AttributeGroup];

    fn index(&self, id: AttributesId) -> &[AttributeGroup] {
        &self.lists[id]
    }
}
