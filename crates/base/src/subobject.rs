//! The parts of a ray-tracing pipeline that a library's source can declare.

use crate::{Name, Span};

/// `TriangleHitGroup solid = { "", "shade" };`
#[derive(Clone, Debug, PartialEq)]
pub struct Subobject {
    pub name: Name,
    pub span: Span,
    pub kind: SubobjectKind,
    /// The fields of one kind are all strings or all numbers.
    pub strings: Vec<String>,
    pub numbers: Vec<u32>,
}

macro_rules! kinds {
    ($($kind:ident $strings:literal $numbers:literal;)*) => {
        /// Each is named as its type in HLSL.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum SubobjectKind { $($kind,)* }

        impl SubobjectKind {
            pub fn named(name: &[u8]) -> Option<SubobjectKind> {
                [$(Self::$kind),*].into_iter().find(|kind| kind.name().as_bytes() == name)
            }

            pub fn name(self) -> &'static str {
                match self { $(Self::$kind => stringify!($kind),)* }
            }

            /// How many of its fields are strings, and how many are numbers.
            pub fn fields(self) -> (usize, usize) {
                match self { $(Self::$kind => ($strings, $numbers),)* }
            }
        }
    };
}

kinds! {
    // kind                       strings numbers
    StateObjectConfig             0       1;
    GlobalRootSignature           1       0;
    LocalRootSignature            1       0;
    SubobjectToExportsAssociation 2       0;
    RaytracingShaderConfig        0       2;
    RaytracingPipelineConfig      0       1;
    RaytracingPipelineConfig1     0       2;
    TriangleHitGroup              2       0;
    ProceduralPrimitiveHitGroup   3       0;
}

/// The stages that may read and write one field of a ray's payload, as DXIL stores them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PayloadAccess(pub u16);

impl PayloadAccess {
    pub const STAGES: [&str; 4] = ["caller", "closesthit", "miss", "anyhit"];
    pub const ALL: PayloadAccess = PayloadAccess(0x3333);

    /// `stage` is a place in [`Self::STAGES`].
    pub fn with(self, stage: usize, is_write: bool) -> PayloadAccess {
        PayloadAccess(self.0 | 1 << (4 * stage + usize::from(is_write)))
    }
}
