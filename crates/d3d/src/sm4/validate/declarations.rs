//! Which declarations a profile has and needs, and their limits.

use ferrofx_base::Stage;

use super::{Validator, Verdict, require};
use crate::Coded;
use crate::sm4::{Declaration, DeclarationOpcode as Op, Opcode, Register, Topology};

const MOST_TEMPS: u64 = 4096;
pub(super) const MOST_CONSTANTS: u32 = 4096;
const MOST_GROUP_DEPTH: u32 = 64;
const MOST_INTERFACES: u64 = 253;
const MOST_CONTROL_POINTS: u32 = 32;
/// Vertices, and scalars in all, that one run of a geometry shader may emit.
pub(super) const MOST_EMITTED: u32 = 1024;

/// Declarations that not every profile has: the first shader model, and the stages.
const PLACES: [(&[Op], u8, &[Stage]); 8] = {
    use Stage::*;
    [
        (&[Op::InputPs, Op::InputPsSgv, Op::InputPsSiv], 4, &[Pixel]),
        (&[Op::InputPrimitive, Op::OutputTopology, Op::MaxOutputVertices], 4, &[Geometry]),
        (&[Op::Stream, Op::GsInstances], 5, &[Geometry]),
        (&[Op::ThreadGroup, Op::GroupSharedStructured], 4, &[Compute]),
        (&[Op::GroupSharedRaw], 5, &[Compute]),
        (&[Op::InputControlPoints, Op::Domain], 5, &[Hull, Domain]),
        (
            &[
                Op::OutputControlPoints,
                Op::Partitioning,
                Op::TessellatorOutput,
                Op::MaxTessFactor,
                Op::ForkInstances,
                Op::JoinInstances,
            ],
            5,
            &[Hull],
        ),
        (
            &[Op::UavTyped, Op::FunctionBody, Op::FunctionTable, Op::Interface],
            5,
            &[Vertex, Hull, Domain, Geometry, Pixel, Compute],
        ),
    ]
};

const REQUIRED: [(Stage, &[Op]); 4] = [
    (Stage::Compute, &[Op::ThreadGroup]),
    (Stage::Geometry, &[Op::InputPrimitive, Op::MaxOutputVertices]),
    (
        Stage::Hull,
        &[
            Op::InputControlPoints,
            Op::OutputControlPoints,
            Op::Domain,
            Op::Partitioning,
            Op::TessellatorOutput,
        ],
    ),
    (Stage::Domain, &[Op::Domain]),
];

impl<'a> Validator<'a> {
    pub(super) fn declaration(&mut self, declaration: &'a Declaration) -> Verdict {
        use Declaration as D;
        let opcode = declaration.opcode();
        if let Some((_, major, stages)) = PLACES.iter().find(|row| row.0.contains(&opcode)) {
            require!(
                self.at_least(*major, 0) && stages.contains(&self.program.stage),
                "this profile has no `{}`",
                opcode.name()
            );
        }
        match *declaration {
            D::ConstantBuffer { .. } | D::Sampler { .. } | D::Resource { .. } | D::Uav { .. } => {
                self.binding(declaration)
            }
            D::GroupShared { number, stride, size } => {
                self.group_shared(declaration, number, stride, size)
            }
            D::Input { ref operand, interpolation, name } => {
                self.input(operand, interpolation, name)
            }
            D::Output { ref operand, name } => self.output(operand, name),
            D::IndexRange { ref operand, count } => self.index_range(operand, count),
            D::FunctionBody(number) => self.object(Register::FunctionBody, number, declaration),
            D::FunctionTable { number, ref bodies } => {
                self.all_declared(Register::FunctionBody, bodies)?;
                self.object(Register::FunctionTable, number, declaration)
            }
            D::Interface { number, len, call_sites, ref tables, .. } => {
                self.interface(number, len, call_sites, tables)?;
                self.object(Register::Interface, number, declaration)
            }
            D::Temps(_) | D::IndexableTemp { .. } => self.temporaries(declaration),
            D::ForkInstances(count) => self.instances(Opcode::HsForkPhase, count),
            D::JoinInstances(count) => self.instances(Opcode::HsJoinPhase, count),
            D::Stream(_) | D::OutputTopology(_) => self.stream(declaration),
            _ => self.setting(declaration),
        }
    }

    pub(super) fn object(
        &mut self,
        register: Register,
        number: u32,
        declaration: &'a Declaration,
    ) -> Verdict {
        let earlier = self.globals.objects.insert((register, number), declaration);
        require!(earlier.is_none(), "`{}{number}` is declared twice", register.name());
        Ok(())
    }

    fn interface(&self, number: u32, len: u32, call_sites: u32, tables: &[u32]) -> Verdict {
        require!(
            u64::from(number) + u64::from(len) <= MOST_INTERFACES,
            "`fp{number}` is past the limit of {MOST_INTERFACES} interfaces"
        );
        for &table in tables {
            let fits = matches!(
                self.declared(Register::FunctionTable, table)?,
                Declaration::FunctionTable { bodies, .. } if bodies.len() == call_sites as usize
            );
            require!(fits, "`ft{table}` needs one body for each call site of `fp{number}`");
        }
        Ok(())
    }

    fn all_declared(&self, register: Register, numbers: &[u32]) -> Verdict {
        numbers.iter().try_for_each(|&number| self.declared(register, number).map(drop))
    }

    pub(super) fn declared(
        &self,
        register: Register,
        number: u32,
    ) -> Result<&'a Declaration, String> {
        let found = self.globals.objects.get(&(register, number)).copied();
        found.ok_or_else(|| format!("`{}{number}` is not declared", register.name()))
    }

    fn temporaries(&mut self, declaration: &Declaration) -> Verdict {
        let phase = &mut self.phase;
        if let Declaration::Temps(count) = *declaration {
            require!(phase.temps.replace(count).is_none(), "`dcl_temps` is given twice");
        }
        if let Declaration::IndexableTemp { number, len, lanes } = *declaration {
            require!(
                len > 0 && (1..=4).contains(&lanes),
                "`x{number}` needs elements of one to four lanes"
            );
            require!(
                phase.arrays.insert(number, (len, lanes)).is_none(),
                "`x{number}` is declared twice"
            );
            phase.array_registers += u64::from(len);
        }
        let total = phase.array_registers + u64::from(phase.temps.unwrap_or(0));
        require!(
            total <= MOST_TEMPS,
            "{total} temporary registers are over the limit of {MOST_TEMPS}"
        );
        Ok(())
    }

    fn instances(&self, phase: Opcode, count: u32) -> Verdict {
        require!(
            self.phase.opcode == Some(phase) && count > 0,
            "an instance count must be at least 1, and in its own kind of phase"
        );
        Ok(())
    }

    fn stream(&mut self, declaration: &Declaration) -> Verdict {
        let globals = &mut self.globals;
        if let Declaration::Stream(number) = *declaration {
            require!(
                number < 4 && !globals.streams.contains(&number),
                "streams are m0 to m3, each declared once"
            );
            require!(
                !globals.streams.is_empty() || self.phase.stream_lanes.is_empty(),
                "an output is declared before the first `dcl_stream`"
            );
            globals.streams.push(number);
            self.phase.stream_lanes.clear();
        }
        globals.has_strips |= matches!(
            declaration,
            Declaration::OutputTopology(Topology::LineStrip | Topology::TriangleStrip)
        );
        require!(
            globals.streams.len() < 2 || !globals.has_strips,
            "several streams must all be point lists"
        );
        Ok(())
    }

    fn setting(&mut self, declaration: &Declaration) -> Verdict {
        use Declaration as D;
        let opcode = declaration.opcode();
        let name =
            if opcode == Op::CustomData { "dcl_immediateConstantBuffer" } else { opcode.name() };
        require!(self.globals.settings.insert(opcode), "`{name}` is given twice");
        let is_in_range = match *declaration {
            D::ImmediateConstantBuffer(ref rows) => {
                *self.globals.constant_rows.insert(rows.len()) <= MOST_CONSTANTS as usize
            }
            D::ThreadGroup([x, y, z]) => {
                let most = self.target().resources.group_threads;
                self.globals.threads = x.saturating_mul(y).saturating_mul(z);
                (1..=most).contains(&self.globals.threads) && z <= MOST_GROUP_DEPTH
            }
            D::InputPrimitive(primitive) => {
                self.globals.input_points = primitive.vertices();
                self.at_least(5, 0) || matches!(primitive, crate::sm4::Primitive::Basic(_))
            }
            D::MaxOutputVertices(count) => {
                self.globals.max_vertices = count;
                count <= MOST_EMITTED
            }
            D::GsInstances(count) => (1..=32).contains(&count),
            D::InputControlPoints(count) => {
                self.globals.input_points = count;
                count <= MOST_CONTROL_POINTS
            }
            D::OutputControlPoints(count) => {
                self.globals.output_points = count;
                count <= MOST_CONTROL_POINTS
            }
            D::Domain(domain) => self.globals.domain.replace(domain).is_none(),
            D::MaxTessFactor(bits) => (1.0..=64.0).contains(&f32::from_bits(bits)),
            _ => true,
        };
        require!(is_in_range, "`{name}` is out of range");
        Ok(())
    }

    pub(super) fn required_declarations(&self) -> Verdict {
        let required = REQUIRED.iter().filter(|row| self.is(row.0)).flat_map(|row| row.1);
        for opcode in required {
            require!(
                self.globals.settings.contains(opcode),
                "this stage needs `{}`",
                opcode.name()
            );
        }
        Ok(())
    }
}
