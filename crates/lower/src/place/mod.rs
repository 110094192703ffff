//! Places, which name storage without reading it, and all that reads or changes the world outside the shader.
//!
//! `lights[i].colour.rg` starts as the place of `lights`, and is narrowed three times. What a step does depends on
//! the [`Root`]: in registers it moves along a list of components, in a buffer it adds to an address, and in a uniform
//! it asks [`Uniforms`]. Only then is the place loaded or stored, so no more is read than the expression names.
//!
//! A run-time index is where the roots differ most. Memory takes it as it is. An array in registers has to move to
//! memory, which [`Rounds`] arranges. Where the profile has none, or the array is a small member of a struct, the
//! element is chosen by selects.

mod access;
mod choice;
mod debug;
mod intrinsic;
mod member;
mod memory;
mod merged;
mod method;
mod model6;
mod narrow;
mod object;
mod ray;
mod root;
mod stage_memory;
mod variable;

use ferrofx_base::{Features, Profile, Span};
use ferrofx_ir::layout::{Layout, Packing};
use ferrofx_ir::types::TypeId;
use ferrofx_ir::{Operand, TableId};
use ferrofx_sema::hir::{ExprId, Unit};
pub(crate) use intrinsic::output_count;
pub(crate) use root::{Access, Place, Root};
use smallvec::SmallVec;

use crate::interface::{Io, Uniforms};
use crate::journal::journaled;
use crate::policy::{Findings, Reach, Rounds, Wish, Wishes};
use crate::value::Values;

/// The `out` arguments of an operation, with the types of the values that it left for them on top of the stack.
pub(crate) type Outputs = SmallVec<[(ExprId, TypeId); 4]>;

journaled! {
    pub(crate) struct Places<'p, 'a> {
        rewound {
            pub values: Values<'a>,
            variables: variable::Variables,
            objects: object::Objects,
            choices: Vec<choice::Choice>,
            pub wishes: Wishes,
            /// Where an array was indexed past its end.
            pub overruns: Vec<Reach>,
        }
        kept {
            pub unit: &'a Unit,
            pub profile: Profile,
            /// These two only gain entries, and what dead code alone has met is dropped when the shader is bound.
            pub uniforms: &'p mut Uniforms<'a>,
            pub io: &'p mut Io<'a>,
            pub rounds: &'p Rounds,
            /// For structured buffers and group-shared memory.
            tight: Layout,
            /// With DXC's conventions for SPIR-V, for memory at an address and for raw buffers.
            untyped: Option<[Layout; 2]>,
            /// For local arrays and tables.
            rows: Layout,
            /// The rows of the identity matrix. The builder keeps its tables.
            identity: Option<TableId>,
        }
    }
}

impl<'p, 'a> Places<'p, 'a> {
    pub fn new(
        mut values: Values<'a>,
        uniforms: &'p mut Uniforms<'a>,
        io: &'p mut Io<'a>,
        rounds: &'p Rounds,
    ) -> Self {
        values.builder.set_group_size(io.group_size());
        let dxc = values.unit.types.dxc_spirv;
        Places {
            untyped: dxc.map(|dxc| [false, true].map(|is_raw| Layout::untyped(dxc, is_raw))),
            unit: values.unit,
            profile: values.profile,
            values,
            variables: Default::default(),
            objects: Default::default(),
            choices: Vec::new(),
            wishes: Wishes::default(),
            overruns: Vec::new(),
            uniforms,
            io,
            rounds,
            tight: Layout::new(Packing::Tight),
            rows: Layout::new(Packing::Words),
            identity: None,
        }
    }

    pub fn may_have_groups(&self) -> bool {
        self.profile.stage.has_groups() || self.values.is_for_any_stage
    }

    pub fn copy(&mut self, from: &Place, to: &Place, span: Span) -> crate::Result<()> {
        self.load(from, span)?;
        self.store(to, span)?;
        self.values.drop_value(from.ty);
        Ok(())
    }

    pub fn findings(&self) -> Findings {
        Findings {
            indexed: self.variables.indexed.clone(),
            has_unresolved_objects: self.objects.has_unresolved && self.profile.has(Features::DXIL),
            was_relaxed: !self.values.is_exact(),
            met_precise: self.values.meets_precise,
            computed_precise: self.values.computes_precise,
        }
    }

    pub fn reach(&self) -> Reach {
        let values = &self.values;
        let branch = values.builder.innermost_opener();
        Reach {
            conditions: values.conditions,
            calls: values.call_depth,
            loops: values.loop_depth,
            branch,
        }
    }

    pub fn wish(&mut self, value: Operand, wish: Wish) {
        self.wishes.wish(self.values.builder.body(), value, wish);
    }

    fn require(&mut self, value: Operand) {
        self.wishes.require(self.values.builder.body(), value);
    }
}
