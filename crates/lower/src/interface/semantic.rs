//! What a semantic means in each place where one can stand.

use bitflags::bitflags;
use ferrofx_base::{Features, Name, Profile, Version};
use ferrofx_ir::{Builtin, SystemInput, SystemValue};
use ferrofx_sema::hir::VulkanBuiltin;

bitflags! {
    /// The places. A declaration is in exactly one.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Role: u16 {
        const VERTEX_IN = 1 << 0;
        /// Within a geometry shader's primitive.
        const PRIMITIVE_IN = 1 << 1;
        /// Within an `InputPatch` or `OutputPatch`.
        const POINT_IN = 1 << 2;
        /// The output of a vertex, hull or domain shader.
        const POINT_OUT = 1 << 3;
        const STREAM_OUT = 1 << 4;
        const PIXEL_IN = 1 << 5;
        const PIXEL_OUT = 1 << 6;
        const COMPUTE_IN = 1 << 7;
        /// Beside the primitive or patch, as are the next three.
        const GEOMETRY_IN = 1 << 8;
        const HULL_IN = 1 << 9;
        const PATCH_IN = 1 << 10;
        const DOMAIN_IN = 1 << 11;
        const PATCH_OUT = 1 << 12;
        /// A mesh shader's output for each primitive. Those for each vertex are `POINT_OUT`.
        const PRIMITIVE_OUT = 1 << 13;
    }
}

impl Role {
    const OUTPUTS: Role = Role::POINT_OUT
        .union(Role::STREAM_OUT)
        .union(Role::PIXEL_OUT)
        .union(Role::PATCH_OUT)
        .union(Role::PRIMITIVE_OUT);
    /// From the vertex shader's outputs to the pixel shader's inputs.
    const VERTICES: Role = Role::PRIMITIVE_IN
        .union(Role::POINT_IN)
        .union(Role::POINT_OUT)
        .union(Role::STREAM_OUT)
        .union(Role::PIXEL_IN);
    /// The inputs that are no part of a primitive or patch.
    pub const PLAIN_INPUTS: Role =
        Role::VERTEX_IN.union(Role::PIXEL_IN).union(Role::COMPUTE_IN).union(Role::DOMAIN_IN);
    pub const PATCH_CONSTANTS: Role = Role::PATCH_OUT.union(Role::DOMAIN_IN);
    /// Where a vertex's system values are data like any other.
    const DATA: Role = Role::VERTEX_IN.union(Role::PATCH_CONSTANTS);

    pub fn is_output(self) -> bool {
        self.intersects(Role::OUTPUTS)
    }

    pub fn direction(self) -> &'static str {
        if self.is_output() { "output" } else { "input" }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Meaning {
    /// An element of a signature. A plain one has `SystemValue::None`.
    Element(SystemValue),
    Builtin(Builtin),
    System(SystemInput),
    /// An input that is always 0.
    Zero,
    /// An input that may be declared here, but has nothing to read.
    Absent,
}

/// The types that a system value may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    Any,
    Float4,
    Floats,
    /// One `float`.
    Float,
    /// One `uint`, or a `bool`.
    Uint,
    /// Integers, as many as the builtin has or fewer.
    Integers,
}

pub(crate) struct Rule {
    pub name: &'static str,
    pub meaning: Meaning,
    roles: Role,
    pub shape: Shape,
    pub last_index: u32,
    since: Version,
}

macro_rules! rules {
    ($($name:literal $class:ident $value:ident, $($role:ident)|+, $shape:ident $last:literal $major:literal $minor:literal;)*) => {
        &[$(Rule {
            name: $name,
            meaning: rules!(@meaning $class $value),
            roles: Role::empty()$(.union(Role::$role))+,
            shape: Shape::$shape,
            last_index: $last,
            since: Version($major, $minor),
        },)*]
    };
    (@meaning Element $value:ident) => { Meaning::Element(SystemValue::$value) };
    (@meaning Builtin $value:ident) => { Meaning::Builtin(Builtin::$value) };
    (@meaning System $value:ident) => { Meaning::System(SystemInput::$value) };
}

const PLAIN: Rule = Rule {
    name: "",
    meaning: Meaning::Element(SystemValue::None),
    roles: Role::VERTICES.union(Role::DATA).union(Role::PRIMITIVE_OUT),
    shape: Shape::Any,
    last_index: u32::MAX,
    since: Version(0, 0),
};

const ABSENT: Rule = Rule { meaning: Meaning::Absent, ..PLAIN };
const ZERO: Rule = Rule { meaning: Meaning::Zero, ..PLAIN };

/// Name, meaning, places, shape, highest index, first shader model.
#[rustfmt::skip]
const SYSTEM_VALUES: &[Rule] = rules! {
    "SV_Position"               Element Position,               VERTICES,               Float4   0 4 0;
    "SV_Target"                 Element Target,                 PIXEL_OUT,              Any      7 4 0;
    "SV_DispatchThreadID"       Builtin DispatchThreadId,       COMPUTE_IN,             Integers 0 4 0;
    "SV_GroupID"                Builtin GroupId,                COMPUTE_IN,             Integers 0 4 0;
    "SV_GroupThreadID"          Builtin GroupThreadId,          COMPUTE_IN,             Integers 0 4 0;
    "SV_GroupIndex"             Builtin GroupIndex,             COMPUTE_IN,             Integers 0 4 0;
    "SV_VertexID"               Element VertexId,               VERTEX_IN,              Uint     0 4 0;
    "SV_InstanceID"             Element InstanceId,             VERTEX_IN,              Uint     0 4 0;
    "SV_ClipDistance"           Element ClipDistance,           VERTICES,               Floats   1 4 0;
    "SV_CullDistance"           Element CullDistance,           VERTICES,               Floats   1 4 0;
    "SV_RenderTargetArrayIndex" Element RenderTargetArrayIndex, VERTICES,               Uint     0 4 0;
    "SV_ViewportArrayIndex"     Element ViewportArrayIndex,     VERTICES,               Uint     0 4 0;
    "SV_PrimitiveID"            Element PrimitiveId,            PIXEL_IN | STREAM_OUT,  Uint     0 4 0;
    "SV_PrimitiveID"            Builtin PrimitiveId,            GEOMETRY_IN | HULL_IN | PATCH_IN | DOMAIN_IN | POINT_IN, Integers 0 4 0;
    "SV_IsFrontFace"            Element IsFrontFace,            PIXEL_IN | STREAM_OUT,  Uint     0 4 0;
    "SV_SampleIndex"            Element SampleIndex,            PIXEL_IN,               Uint     0 4 1;
    "SV_Depth"                  Element Depth,                  PIXEL_OUT,              Float    0 4 0;
    "SV_DepthGreaterEqual"      Element DepthGreaterEqual,      PIXEL_OUT,              Float    0 5 0;
    "SV_DepthLessEqual"         Element DepthLessEqual,         PIXEL_OUT,              Float    0 5 0;
    "SV_Coverage"               Element Coverage,               PIXEL_OUT,              Integers 0 4 1;
    "SV_Coverage"               Builtin Coverage,               PIXEL_IN,               Integers 0 5 0;
    "SV_InnerCoverage"          Builtin InnerCoverage,          PIXEL_IN,               Integers 0 5 0;
    "SV_StencilRef"             Element StencilRef,             PIXEL_OUT,              Integers 0 5 0;
    "SV_GSInstanceID"           Builtin GsInstanceId,           GEOMETRY_IN,            Integers 0 4 0;
    "SV_OutputControlPointID"   Builtin OutputControlPointId,   HULL_IN,                Integers 0 5 0;
    "SV_DomainLocation"         Builtin DomainLocation,         DOMAIN_IN,              Floats   0 5 0;
    "SV_TessFactor"             Element EdgeTessFactor,         PATCH_CONSTANTS,        Float    3 5 0;
    "SV_InsideTessFactor"       Element InsideTessFactor,       PATCH_CONSTANTS,        Float    1 5 0;
    "SV_ViewID"                 System ViewId,                  PLAIN_INPUTS | GEOMETRY_IN | HULL_IN | PATCH_IN, Integers 0 6 1;
    "SV_Barycentrics"           System Barycentrics,            PIXEL_IN,               Floats   1 6 1;
    "SV_ShadingRate"            System ShadingRate,             PIXEL_IN,               Integers 0 6 4;
    "SV_ShadingRate"            Element ShadingRate,            POINT_OUT | STREAM_OUT | PRIMITIVE_OUT, Integers 0 6 4;
    "SV_CullPrimitive"          Element CullPrimitive,          PRIMITIVE_OUT,          Uint     0 6 5;
    "SV_PrimitiveID"            Element PrimitiveId,            PRIMITIVE_OUT,          Uint     0 6 5;
    "SV_RenderTargetArrayIndex" Element RenderTargetArrayIndex, PRIMITIVE_OUT,          Uint     0 6 5;
    "SV_ViewportArrayIndex"     Element ViewportArrayIndex,     PRIMITIVE_OUT,          Uint     0 6 5;
    "SV_StartVertexLocation"    System StartVertex,             VERTEX_IN,              Integers 0 6 8;
    "SV_StartInstanceLocation"  System StartInstance,           VERTEX_IN,              Integers 0 6 8;
};

/// What `[[vk::builtin]]` can name. It comes before the semantic.
#[rustfmt::skip]
const VULKAN_BUILTINS: &[Rule] = rules! {
    "PointSize"        Element PointSize,    VERTICES,     Float    0 1 0;
    "HelperInvocation" System IsHelperLane,  PIXEL_IN,     Integers 0 1 0;
    "BaseVertex"       System StartVertex,   VERTEX_IN,    Integers 0 1 0;
    "BaseInstance"     System StartInstance, VERTEX_IN,    Integers 0 1 0;
    "DrawIndex"        System DrawIndex,     VERTEX_IN | COMPUTE_IN, Integers 0 1 0;
    "DeviceIndex"      System DeviceIndex,   PLAIN_INPUTS | GEOMETRY_IN | HULL_IN | PATCH_IN, Integers 0 1 0;
};

/// `None` if it means nothing in that place. A pixel shader has no point size to read, though its struct may have one.
pub(crate) fn vulkan_rule(builtin: VulkanBuiltin, role: Role) -> Option<&'static Rule> {
    let meaning = match builtin {
        VulkanBuiltin::PointSize if role == Role::PIXEL_IN => return Some(&ABSENT),
        VulkanBuiltin::ViewportMask => return (role == Role::PRIMITIVE_OUT).then_some(&PLAIN),
        VulkanBuiltin::PointSize => Meaning::Element(SystemValue::PointSize),
        VulkanBuiltin::Input(input) => Meaning::System(input),
    };
    VULKAN_BUILTINS.iter().find(|rule| rule.meaning == meaning && rule.roles.contains(role))
}

/// System values that are plain data in other places.
const ALSO_PLAIN: &[(&str, Role)] = &[
    ("SV_Position", Role::DATA),
    ("SV_ClipDistance", Role::DATA),
    ("SV_CullDistance", Role::DATA),
    ("SV_RenderTargetArrayIndex", Role::DATA),
    ("SV_ViewportArrayIndex", Role::DATA),
    ("SV_InstanceID", Role::VERTICES),
];

/// The names that backwards compatibility turns into system values.
const RENAMED: &[(&str, Role, &str)] = &[
    ("POSITION", Role::VERTICES, "SV_Position"),
    ("VPOS", Role::PIXEL_IN, "SV_Position"),
    ("VFACE", Role::PIXEL_IN, "SV_IsFrontFace"),
    ("COLOR", Role::PIXEL_OUT, "SV_Target"),
    ("DEPTH", Role::PIXEL_OUT, "SV_Depth"),
];

/// Shader models 1 to 3. Their code generator judges the other names.
#[rustfmt::skip]
const DIRECT3D_9: &[Rule] = rules! {
    "POSITION"    Element Position,      POINT_OUT, Any 0 1 0;
    "SV_Position" Element Position,      POINT_OUT, Any 0 1 0;
    "PSIZE"       Element PointSize,     POINT_OUT, Any 0 1 0;
    "VPOS"        Element PixelPosition, PIXEL_IN,  Any 0 1 0;
    "SV_Position" Element PixelPosition, PIXEL_IN,  Any 0 1 0;
    "VFACE"       Element Face,          PIXEL_IN,  Any 0 1 0;
    "COLOR"       Element Target,        PIXEL_OUT, Any 3 1 0;
    "SV_Target"   Element Target,        PIXEL_OUT, Any 3 1 0;
    "DEPTH"       Element Depth,         PIXEL_OUT, Any 0 1 0;
    "SV_Depth"    Element Depth,         PIXEL_OUT, Any 0 1 0;
};

/// A semantic, taken apart.
#[derive(Clone, Debug)]
pub(crate) struct Semantic {
    pub name: Name,
    pub index: u32,
    pub spells_index: bool,
    /// It ended in `_centroid`.
    pub is_centroid: bool,
}

impl Semantic {
    /// To DXC, the suffixes are part of the name.
    pub fn parse(text: &str, profile: Profile) -> Semantic {
        let (text, is_centroid) = match profile.has(Features::DXIL) {
            true => (text, false),
            false => without_suffix(without_suffix(text, "_pp").0, "_centroid"),
        };
        let name = text.trim_end_matches(|letter: char| letter.is_ascii_digit());
        let digits = &text[name.len()..];
        let index = if digits.is_empty() { 0 } else { digits.parse().unwrap_or(u32::MAX) };
        Semantic { name: Name::new(name), index, spells_index: !digits.is_empty(), is_centroid }
    }

    pub fn is(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name)
    }

    pub fn is_system(&self) -> bool {
        self.name.get(..3).is_some_and(|start| start.eq_ignore_ascii_case("SV_"))
    }

    /// The system value that this stands for under backwards compatibility.
    pub fn modern_name(&self, role: Role) -> Option<&'static str> {
        let row = RENAMED.iter().find(|row| row.1.contains(role) && self.is(row.0))?;
        (self.index == 0 || role == Role::PIXEL_OUT).then_some(row.2)
    }

    /// `None` if it means nothing in that place.
    pub fn rule(&self, role: Role, profile: Profile) -> Option<&'static Rule> {
        let find = |rules: &'static [Rule]| {
            rules.iter().find(|rule| rule.roles.contains(role) && self.is(rule.name))
        };
        let plain = PLAIN.roles.contains(role).then_some(&PLAIN);
        if profile.has(Features::FIXED_SEMANTICS) {
            return find(DIRECT3D_9).filter(|rule| self.index <= rule.last_index).or(plain);
        }
        if !self.is_system() {
            return plain;
        }
        match find(SYSTEM_VALUES) {
            Some(Rule { meaning: Meaning::Builtin(_), since, .. })
                if role == Role::PIXEL_IN && profile.version < *since =>
            {
                Some(&ABSENT)
            }
            Some(rule) => (profile.version >= rule.since).then_some(rule),
            // A pixel shader may share a mesh shader's struct, and never runs for a primitive that is culled.
            None if role == Role::PIXEL_IN
                && self.is("SV_CullPrimitive")
                && profile.has(Features::DXIL) =>
            {
                Some(&ZERO)
            }
            None if role.intersects(Role::HULL_IN | Role::PATCH_IN) => ALSO_PLAIN
                .iter()
                .any(|row| row.1 == Role::DATA && self.is(row.0))
                .then_some(&ABSENT),
            None => plain
                .filter(|_| ALSO_PLAIN.iter().any(|row| row.1.contains(role) && self.is(row.0))),
        }
    }
}

fn without_suffix<'a>(text: &'a str, suffix: &str) -> (&'a str, bool) {
    match text.len().checked_sub(suffix.len()).and_then(|at| text.split_at_checked(at)) {
        Some((rest, end)) if end.eq_ignore_ascii_case(suffix) => (rest, true),
        _ => (text, false),
    }
}
