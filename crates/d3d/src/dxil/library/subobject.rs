//! The parts of a ray-tracing pipeline that a library carries.

use std::fmt;

use ferrofx_base::Name;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Subobject {
    pub name: Name,
    pub data: SubobjectData,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SubobjectData {
    StateObjectConfig {
        flags: u32,
    },
    /// With the data of an `RTS0` part.
    RootSignature {
        is_local: bool,
        data: Vec<u8>,
    },
    Association {
        subobject: Name,
        exports: Vec<Name>,
    },
    ShaderConfig {
        payload_bytes: u32,
        attribute_bytes: u32,
    },
    /// It has flags from its second version on.
    PipelineConfig {
        recursion: u32,
        flags: Option<u32>,
    },
    /// With its any-hit, closest-hit and intersection shaders. The name of one that it lacks is empty.
    HitGroup {
        is_procedural: bool,
        shaders: [Name; 3],
    },
}

const STATE_FLAGS: [(u32, &str); 3] = [
    (1, "STATE_OBJECT_FLAG_ALLOW_LOCAL_DEPENDENCIES_ON_EXTERNAL_DEFINITIONS"),
    (2, "STATE_OBJECT_FLAG_ALLOW_EXTERNAL_DEPENDENCIES_ON_LOCAL_DEFINITIONS"),
    (4, "STATE_OBJECT_FLAG_ALLOW_STATE_OBJECT_ADDITIONS"),
];

const PIPELINE_FLAGS: [(u32, &str); 2] = [
    (0x100, "RAYTRACING_PIPELINE_FLAG_SKIP_TRIANGLES"),
    (0x200, "RAYTRACING_PIPELINE_FLAG_SKIP_PROCEDURAL_PRIMITIVES"),
];

fn flag_names(flags: u32, table: &[(u32, &str)]) -> String {
    let names: Vec<_> = table.iter().filter(|row| flags & row.0 != 0).map(|row| row.1).collect();
    if names.is_empty() { "0".into() } else { names.join(" | ") }
}

impl SubobjectData {
    /// Whether it has flags that Direct3D does not know.
    pub fn has_unknown_flags(&self) -> bool {
        let unknown = |flags: u32, table: &[(u32, &str)]| {
            table.iter().fold(flags, |rest, row| rest & !row.0) != 0
        };
        match *self {
            Self::StateObjectConfig { flags } => unknown(flags, &STATE_FLAGS),
            Self::PipelineConfig { flags: Some(flags), .. } => unknown(flags, &PIPELINE_FLAGS),
            _ => false,
        }
    }
}

/// As in a listing.
impl fmt::Display for Subobject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (kind, fields) = match &self.data {
            SubobjectData::StateObjectConfig { flags } => {
                ("StateObjectConfig", flag_names(*flags, &STATE_FLAGS))
            }
            SubobjectData::RootSignature { is_local, data } => (
                if *is_local { "LocalRootSignature" } else { "GlobalRootSignature" },
                format!("<{} bytes>", data.len()),
            ),
            SubobjectData::Association { subobject, exports } => {
                let exports: Vec<_> = exports.iter().map(|name| format!("{name:?}")).collect();
                (
                    "SubobjectToExportsAssociation",
                    format!("{subobject:?}, {{ {} }} ", exports.join(", ")),
                )
            }
            SubobjectData::ShaderConfig { payload_bytes, attribute_bytes } => (
                "RaytracingShaderConfig",
                format!(
                    "MaxPayloadSizeInBytes = {payload_bytes}, MaxAttributeSizeInBytes = {attribute_bytes}"
                ),
            ),
            SubobjectData::PipelineConfig { recursion, flags: None } => {
                ("RaytracingPipelineConfig", format!("MaxTraceRecursionDepth = {recursion}"))
            }
            SubobjectData::PipelineConfig { recursion, flags: Some(flags) } => (
                "RaytracingPipelineConfig1",
                format!(
                    "MaxTraceRecursionDepth = {recursion}, Flags = {}",
                    flag_names(*flags, &PIPELINE_FLAGS)
                ),
            ),
            SubobjectData::HitGroup { is_procedural, shaders: [any, closest, intersection] } => {
                let kind = if *is_procedural { "ProceduralPrimitive" } else { "Triangle" };
                let shaders = format!(
                    "Anyhit = {any:?}, Closesthit = {closest:?}, Intersection = {intersection:?}"
                );
                ("HitGroup", format!("HitGroupType = {kind}, {shaders}"))
            }
        };
        write!(f, "{kind} {} = {{ {fields} }};", self.name.escape_debug())
    }
}
