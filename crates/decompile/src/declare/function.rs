//! The head and the end of each function: attributes, parameters, and the struct that it returns.

use std::collections::BTreeSet;
use std::fmt::Write;

use ferrofx_base::{Name, Stage};
use ferrofx_ir::types::Topology;
use ferrofx_ir::*;

use super::{Content, Globals};
use crate::literal::{self, Context};

/// What a body asks its function to declare.
#[derive(Default)]
pub(crate) struct Frame {
    /// The name and the declaration of each system value that is a parameter, by its semantic and modifiers.
    pub parameters: Vec<(String, Name, String)>,
    /// Arrays and ray queries.
    pub variables: Vec<String>,
    /// The records of ray tracing that it reaches.
    pub records: BTreeSet<usize>,
}

impl Globals<'_> {
    /// The name of something that several functions or instructions share.
    pub fn common_name(&mut self, wanted: &str) -> Name {
        let names = &mut self.names;
        self.shared.entry(wanted.into()).or_insert_with(|| names.claim(wanted)).clone()
    }

    /// `statements` are the lines of the body.
    pub fn function(
        &mut self,
        shader: &Shader,
        kind: BodyKind,
        frame: &Frame,
        statements: &str,
    ) -> String {
        let (stage, is_entry) =
            (shader.profile.stage, matches!(kind, BodyKind::Main | BodyKind::ControlPoints));
        let mut text = if is_entry { self.attributes(shader) } else { String::new() };
        let name = if is_entry { self.entry.clone() } else { self.common_name("patch_constants") };
        let mut parameters = self.stage_parameters(shader, is_entry);
        parameters.extend(frame.parameters.iter().map(|it| it.2.clone()));
        if is_entry {
            parameters.extend(self.unread_parameters(shader, frame));
            parameters.append(&mut self.uniform_parameters);
        }
        let structs = &self.signatures.structs;
        let written =
            |stream| structs.get(&(if is_entry { Side::Output } else { Side::Patch }, stream));
        let returned = written(0).filter(|_| !matches!(stage, Stage::Geometry | Stage::Mesh));
        const LONGEST_LIST: usize = 80;
        let mut list = parameters.join(", ");
        if list.len() > LONGEST_LIST {
            list = format!("\n    {}", parameters.join(",\n    "));
        }
        let _ = writeln!(text, "{} {name}({list})\n{{", returned.map_or("void", |it| &it[0]));
        for [ty, variable] in (0..4).filter_map(written).filter(|_| stage != Stage::Mesh) {
            let _ = writeln!(text, "    {ty} {variable};");
        }
        frame.variables.iter().for_each(|it| text.extend(["    ", it, ";\n"]));
        text += statements;
        text.extend(returned.map(|[_, variable]| format!("    return {variable};\n")));
        text + "}\n"
    }

    /// The other function of a hull shader that has only the phase `present`.
    pub(super) fn missing_phase(&mut self, shader: &Shader, present: BodyKind) -> String {
        if present == BodyKind::ControlPoints {
            return self.function(shader, BodyKind::Fork { instances: 1 }, &Frame::default(), "");
        }
        let point = self.common_name("point_id");
        let declaration = format!("uint {point} : SV_OutputControlPointID");
        let mut statements = String::new();
        let (structs, fields) = (&self.signatures.structs, &self.signatures.fields);
        for index in 0..shader.interface.outputs.len() as u16 {
            let path = |side, point: &str| {
                let field = fields.get(&Port { side, index })?;
                let row = field.row.map(|row| format!("[{row}]")).unwrap_or_default();
                Some(format!("{}{point}.{}{row}", structs.get(&(side, 0))?[1], field.name))
            };
            if let Some((to, from)) =
                path(Side::Output, "").zip(path(Side::Input, &format!("[{point}]")))
            {
                let _ = writeln!(statements, "    {to} = {from};");
            }
        }
        let frame =
            Frame { parameters: vec![(String::new(), point, declaration)], ..Frame::default() };
        self.function(shader, BodyKind::ControlPoints, &frame, &statements)
    }

    fn stage_parameters(&mut self, shader: &Shader, is_entry: bool) -> Vec<String> {
        let (stage, settings) = (shader.profile.stage, &shader.interface.settings);
        let structs = self.signatures.structs.clone();
        let of = |side| structs.get(&(side, 0));
        let (points, mut parameters) = (settings.input_points, Vec::new());
        parameters.extend(of(Side::Input).map(|[ty, name]| match stage {
            Stage::Hull => format!("InputPatch<{ty}, {points}> {name}"),
            Stage::Domain => format!("const OutputPatch<{ty}, {points}> {name}"),
            Stage::Geometry => match primitive_keyword(settings.input_primitive) {
                Some(keyword) => format!("{keyword} {ty} {name}[{points}]"),
                None => format!("InputPatch<{ty}, {points}> {name}"),
            },
            _ => format!("{ty} {name}"),
        }));
        match stage {
            Stage::Hull if !is_entry && reads_output_points(shader) => {
                let points = settings.output_points;
                parameters.extend(
                    of(Side::Output)
                        .map(|[ty, name]| format!("const OutputPatch<{ty}, {points}> {name}")),
                );
            }
            Stage::Domain => {
                parameters.extend(of(Side::Patch).map(|[ty, name]| format!("{ty} {name}")))
            }
            Stage::Geometry => {
                for (stream, topology) in (0..).zip(settings.streams) {
                    let Some(([ty, _], topology)) =
                        structs.get(&(Side::Output, stream)).zip(topology)
                    else {
                        continue;
                    };
                    let shape = match topology {
                        Topology::Points => "Point",
                        Topology::LineStrip => "Line",
                        Topology::TriangleStrip => "Triangle",
                    };
                    parameters.push(format!(
                        "inout {shape}Stream<{ty}> {}",
                        self.stream_name(stream.into())
                    ));
                }
            }
            Stage::Mesh => {
                let (vertices, primitives) = (settings.max_vertices, settings.max_primitives);
                let corners = if settings.mesh_primitive == Some(Primitive::Line) { 2 } else { 3 };
                if let Some(payload) = settings.mesh_payload.map(|id| &self.resources[id])
                    && let Content::Variables(layout) = &payload.content
                {
                    parameters.push(format!("in payload {}", layout.declaration(&payload.name)));
                }
                parameters.extend(
                    of(Side::Output)
                        .map(|[ty, name]| format!("out vertices {ty} {name}[{vertices}]")),
                );
                parameters.push(format!(
                    "out indices uint{corners} {}[{primitives}]",
                    self.common_name("mesh_indices")
                ));
                parameters.extend(
                    of(Side::Patch)
                        .map(|[ty, name]| format!("out primitives {ty} {name}[{primitives}]")),
                );
            }
            _ => {}
        }
        parameters
    }

    pub fn stream_name(&mut self, stream: u32) -> Name {
        self.common_name(&if stream == 0 { "stream".into() } else { format!("stream{stream}") })
    }

    /// A geometry shader's signature shows its `SV_PrimitiveID` even if nothing reads it.
    fn unread_parameters(&mut self, shader: &Shader, frame: &Frame) -> Option<String> {
        const SEMANTIC: &str = "SV_PrimitiveID";
        let mut inputs = self.stored.signatures[Side::Input as usize].iter();
        let stored =
            inputs.find(|it| !it.has_register && it.semantic.eq_ignore_ascii_case(SEMANTIC))?;
        let is_unread = shader.profile.stage == Stage::Geometry
            && frame.parameters.iter().all(|it| it.0 != SEMANTIC);
        is_unread
            .then(|| format!("uint {} : {}", self.common_name("primitive_id"), stored.semantic))
    }

    fn attributes(&mut self, shader: &Shader) -> String {
        let (stage, settings) = (shader.profile.stage, &shader.interface.settings);
        let mut all = Vec::new();
        if let Some(text) = &self.stored.root_signature {
            all.push(format!("RootSignature({})", literal::string_of_lines(text)));
        }
        all.extend(settings.early_depth_stencil.then(|| "earlydepthstencil".into()));
        all.extend(settings.waves_include_helpers.then(|| "WaveOpsIncludeHelperLanes".into()));
        all.extend(self.stored.wave_size.map(|size| {
            let given = [size.min, size.max, size.preferred].into_iter().take_while(|&it| it != 0);
            format!("WaveSize({})", Vec::from_iter(given.map(|it| it.to_string())).join(", "))
        }));
        all.extend(settings.domain.map(|domain| match domain {
            Domain::Isoline => r#"domain("isoline")"#.into(),
            Domain::Triangle => r#"domain("tri")"#.into(),
            Domain::Quad => r#"domain("quad")"#.into(),
        }));
        match stage {
            Stage::Hull => all.extend(self.hull_attributes(settings)),
            Stage::Geometry => {
                all.push(format!("maxvertexcount({})", settings.max_vertices));
                let instances = settings.instances.filter(|&it| it > 1 || !self.is_dxil());
                all.extend(instances.map(|count| format!("instance({count})")));
            }
            Stage::Mesh if settings.mesh_primitive == Some(Primitive::Line) => {
                all.push(r#"outputtopology("line")"#.into())
            }
            Stage::Mesh => all.push(r#"outputtopology("triangle")"#.into()),
            _ => {}
        }
        let [x, y, z] = settings.thread_group;
        all.extend(stage.has_groups().then(|| format!("numthreads({x}, {y}, {z})")));
        all.iter().map(|attribute| format!("[{attribute}]\n")).collect()
    }

    fn hull_attributes(&mut self, settings: &StageSettings) -> Vec<String> {
        /// What DXIL states where the source does not.
        const GREATEST_FACTOR: f32 = 64.0;
        let partitioning = match settings.partitioning.unwrap_or(Partitioning::Integer) {
            Partitioning::Integer => "integer",
            Partitioning::Pow2 => "pow2",
            Partitioning::FractionalOdd => "fractional_odd",
            Partitioning::FractionalEven => "fractional_even",
        };
        let topology = match settings.tessellator_output.unwrap_or(TessellatorOutput::Point) {
            TessellatorOutput::Point => "point",
            TessellatorOutput::Line => "line",
            TessellatorOutput::TriangleClockwise => "triangle_cw",
            TessellatorOutput::TriangleCounterClockwise => "triangle_ccw",
        };
        let mut all = vec![
            format!("partitioning(\"{partitioning}\")"),
            format!("outputtopology(\"{topology}\")"),
            format!("outputcontrolpoints({})", settings.output_points),
            format!("patchconstantfunc(\"{}\")", self.common_name("patch_constants")),
        ];
        let factor =
            settings.max_tess_factor.filter(|&it| it != GREATEST_FACTOR || !self.is_dxil());
        all.extend(factor.map(|it| {
            let factor =
                literal::literal(types::Scalar::Float, it.to_bits().into(), Context::Alone);
            format!("maxtessfactor({factor})")
        }));
        all
    }
}

fn primitive_keyword(primitive: Option<Primitive>) -> Option<&'static str> {
    match primitive? {
        Primitive::Point => Some("point"),
        Primitive::Line => Some("line"),
        Primitive::Triangle => Some("triangle"),
        Primitive::LineAdjacency => Some("lineadj"),
        Primitive::TriangleAdjacency => Some("triangleadj"),
        Primitive::Patch => None,
    }
}

fn reads_output_points(shader: &Shader) -> bool {
    let mut code = shader.bodies.iter().flat_map(|body| body.insts.iter());
    code.any(|inst| inst.op == Op::Input && inst.port().side == Side::Output)
}
