//! Inputs and outputs.

use ferrofx_base::{Name, Span};
use smallvec::SmallVec;

use crate::types::Scalar;
use crate::{Kind, Mask, SystemInput, Ty};

/// Which signature. A patch phase reads the finished control points from `Output`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Side {
    Input,
    Output,
    Patch,
}

impl Side {
    pub const ALL: [Side; 3] = [Side::Input, Side::Output, Side::Patch];
}

/// Names one element of one signature.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Port {
    pub side: Side,
    pub index: u16,
}

impl Port {
    /// The `imm` of an instruction that reads or writes this port.
    pub fn bits(self) -> u32 {
        (self.side as u32) << 16 | u32::from(self.index)
    }

    pub(crate) fn from_bits(bits: u32) -> Port {
        Port { side: Side::ALL[bits as usize >> 16], index: bits as u16 }
    }
}

/// One row of a signature: a scalar or vector in one register.
///
/// Members of a struct that inherit one semantic may be several elements with the same index and register.
/// A geometry shader's `SV_PrimitiveID` is an element with no register, but is read as a [`crate::Builtin`].
#[derive(Clone, Debug, PartialEq)]
pub struct Element {
    /// As the source spelt it, less its index.
    pub semantic: Name,
    pub semantic_index: u32,
    pub system: SystemValue,
    /// The variable or field, if known.
    pub name: Name,
    pub span: Span,
    pub scalar: Scalar,
    pub lanes: u8,
    /// None for depth, coverage and the like, and in SM1-3 HLSL until the binding step numbers those in use.
    pub register: Option<u32>,
    /// The lane of the register that holds the element's lane 0.
    pub first_lane: u8,
    pub interpolation: Interpolation,
    pub stream: u8,
    /// The registers, from this one on, that a run-time index may reach; 1 where there is none.
    pub reach: u32,
    /// The registers between two that such an index reaches.
    pub step: u32,
    /// The element's own lanes that live code reads or writes.
    pub used: Mask,
    pub vulkan: crate::VulkanElement,
}

/// A parameter or the result of a library's function. Each of its vectors is an element with a register of its own.
#[derive(Clone, Debug, PartialEq)]
pub struct FunctionParameter {
    /// The result has the function's.
    pub name: Name,
    /// As written, with its index.
    pub semantic: Option<Name>,
    /// A scalar, vector or matrix, or `void`.
    pub ty: crate::types::TypeId,
    /// If the source has a word for it.
    pub interpolation: Option<Interpolation>,
    pub first_input: Option<u32>,
    pub first_output: Option<u32>,
}

/// One scalar, vector or matrix of an entry point's parameters, in all the elements of the arrays round it.
#[derive(Clone, Debug, PartialEq)]
pub enum SignatureMember {
    /// `scalar` is as declared, where the elements have the 32-bit type.
    Ports { side: Side, scalar: Scalar, ports: SmallVec<[u16; 4]> },
    /// One that has no port, and what its element would be.
    System { input: SystemInput, place: SamplePlace, element: Box<Element> },
}

impl Element {
    pub const MOST_REACH: u32 = 32;

    /// A plain element with no register.
    pub fn new(semantic: Name, semantic_index: u32, scalar: Scalar, lanes: u8) -> Element {
        Element {
            semantic,
            semantic_index,
            system: SystemValue::None,
            name: Name::default(),
            span: Span::NONE,
            scalar,
            lanes,
            register: None,
            first_lane: 0,
            interpolation: Interpolation::default(),
            stream: 0,
            reach: 1,
            step: 1,
            used: Mask::NONE,
            vulkan: crate::VulkanElement::default(),
        }
    }

    /// The place in `others` of the element with the semantic of `signature[at]`. Where several share one, the
    /// first goes with the first, and so on.
    pub fn counterpart(signature: &[Element], at: usize, others: &[Element]) -> Option<usize> {
        let element = &signature[at];
        let is_alike = |it: &Element| {
            it.semantic_index == element.semantic_index
                && it.semantic.eq_ignore_ascii_case(&element.semantic)
        };
        let before = signature[..at].iter().filter(|it| is_alike(it)).count();
        let alike = (0..others.len()).filter(|&at| is_alike(&others[at]));
        alike.take(before + 1).last()
    }

    /// How many values a run-time index from this element can have.
    pub fn indices(&self) -> u32 {
        self.reach.clamp(1, Self::MOST_REACH).div_ceil(self.step)
    }

    /// The lanes of the register that hold the element's own `lanes`.
    pub fn in_register(&self, lanes: Mask) -> Mask {
        Mask(lanes.0 << self.first_lane)
    }

    /// The lanes of the register that it takes up.
    pub fn mask(&self) -> Mask {
        self.in_register(Mask::first(usize::from(self.lanes)))
    }

    /// The type of an `Input` that reads this. A `bool` is an `Int` that is zero or not; the front face is 0 or all ones.
    pub fn ty(&self) -> Ty {
        Ty::new(
            if self.scalar.is_float() { Kind::Float } else { Kind::Int },
            usize::from(self.lanes),
        )
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum SystemValue {
    #[default]
    None,
    Position,
    ClipDistance,
    CullDistance,
    RenderTargetArrayIndex,
    ViewportArrayIndex,
    VertexId,
    PrimitiveId,
    InstanceId,
    IsFrontFace,
    SampleIndex,
    /// `SV_TessFactor`; the semantic index says which edge.
    EdgeTessFactor,
    InsideTessFactor,
    Target,
    Depth,
    DepthGreaterEqual,
    DepthLessEqual,
    Coverage,
    InnerCoverage,
    StencilRef,
    /// Direct3D 9's `PSIZE`.
    PointSize,
    /// Direct3D 9's `VPOS`: the pixel's corner, where `Position` is its centre.
    PixelPosition,
    /// Direct3D 9's `VFACE`: a float that is positive at the front and negative at the back.
    Face,
    /// As an output. A pixel shader reads a [`crate::SystemInput`].
    ShadingRate,
    CullPrimitive,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Interpolation {
    pub mode: InterpolationMode,
    pub place: SamplePlace,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum InterpolationMode {
    #[default]
    Perspective,
    NoPerspective,
    Constant,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum SamplePlace {
    #[default]
    Centre,
    Centroid,
    Sample,
}
