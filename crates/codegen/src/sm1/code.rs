//! The machine code of shader models 1 to 3, before its registers have numbers.

use ferrofx_base::{CompileFlags, Features, IdVec, Profile};
use ferrofx_bind::sm1::Read;
use ferrofx_d3d::sm1::{Capabilities, Comparison, Model, Opcode, Swizzle};
use ferrofx_ir::{Mask, TableId};

use crate::machine::{self, Address, AddressId, File, Modifier, Role, Rules, Source, Var};

pub(super) type MachineCode = machine::MachineCode<Operation, FixedRegister>;
pub(super) type Node = machine::Node<Operation>;

/// What is compiled for.
#[derive(Clone, Copy)]
pub(super) struct Sm1Target {
    pub profile: Profile,
    pub flags: CompileFlags,
    pub model: Model,
    pub capabilities: Capabilities,
}

impl Sm1Target {
    pub(super) fn new(profile: Profile, flags: CompileFlags) -> Sm1Target {
        Sm1Target {
            profile,
            flags,
            model: Model::of(profile),
            capabilities: ferrofx_base::Target::of(profile).machine,
        }
    }

    pub(super) fn is_pixel(self) -> bool {
        self.model.is_pixel()
    }

    pub(super) fn is_ps_2(self) -> bool {
        self.is_pixel() && self.model.major == 2
    }

    /// Whether floats may be reassociated.
    pub(super) fn is_relaxed(self) -> bool {
        !self.flags.contains(CompileFlags::IEEE_STRICTNESS)
    }

    pub(super) fn has(self, opcode: Opcode) -> bool {
        opcode.is_in(self.model)
    }

    pub(super) fn is_level_9(self) -> bool {
        self.profile.has(Features::LEVEL_9_CODE)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Operation {
    pub opcode: Opcode,
    pub comparison: Option<Comparison>,
    pub saturate: bool,
    /// It is never fused with another.
    pub precise: bool,
}

impl From<Opcode> for Operation {
    fn from(opcode: Opcode) -> Operation {
        Operation { opcode, comparison: None, saturate: false, precise: false }
    }
}

/// A register that is not a temporary, by what it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum FixedRegister {
    /// An index into [`ferrofx_bind::sm1::Varyings`], as is `Output`'s.
    Input(u16),
    Output(u16),
    /// A `c#`, `i#`, `b#` or `s#` that the application fills.
    Uniform(Read),
    /// A `defi` of so many iterations, with what `aL` starts at and grows by.
    Iterations {
        count: u8,
        first: u8,
        step: u8,
    },
    /// The constant at another address, plus `aL`.
    Stepped(AddressId),
    /// The first row of a table.
    Table(TableId),
    /// The two constants of shader model 2's `sincos`.
    Series(u8),
    /// What `level_9` adds to a position.
    PositionOffset,
}

impl FixedRegister {
    pub(super) fn is_constant(self) -> bool {
        matches!(
            self,
            FixedRegister::Uniform(Read::Row { .. })
                | FixedRegister::Table(_)
                | FixedRegister::Stepped(_)
                | FixedRegister::PositionOffset
        )
    }

    /// The place that `aL` is added to, if it is.
    pub(super) fn base(self, code: &MachineCode) -> Option<FixedRegister> {
        let FixedRegister::Stepped(id) = self else { return None };
        Some(code.addresses[id].register)
    }
}

pub(super) fn address(code: &mut MachineCode, place: FixedRegister) -> AddressId {
    code.address(Address { register: place, relative: [None; 3] })
}

/// All of a register, without a swizzle.
pub(super) fn whole(code: &mut MachineCode, place: FixedRegister) -> Source {
    Source::new(File::Fixed(address(code, place)), [0, 1, 2, 3]).at(Mask::ALL)
}

/// A node without results yet, with the rules that its opcode implies.
pub(super) fn node(op: impl Into<Operation>) -> Node {
    use Opcode::*;
    let op = op.into();
    let rules = match op.opcode {
        Add | Mul | Mad | Min | Max => Rules::MERGES | Rules::COMMUTES,
        Mov | Abs | Frc | Slt | Sge | Cmp | Lrp | Dsx | Dsy => Rules::MERGES,
        TexKill => Rules::EFFECT,
        Rcp | Rsq | Exp | Log | Pow | Dp2Add | Dp3 | Dp4 => Rules::empty(),
        _ => Rules::WHOLE,
    };
    let apart = match op.opcode {
        Nrm | SinCos | SinCosSeries => 0b001,
        Pow => 0b010,
        Lrp => 0b101,
        _ => 0,
    };
    let mut node = Node::new(op, Role::Compute, rules);
    node.apart = apart;
    node
}

/// A negated literal is another literal.
pub(super) fn negated(mut source: Source) -> Source {
    match source.file {
        File::Literal => source.lanes = source.lanes.map(negated_bits),
        _ => source.modifier ^= Modifier::NEGATE,
    }
    source
}

/// Zero keeps its sign, so that it stays one literal.
pub(super) fn negated_bits(bits: u32) -> u32 {
    if bits == 0 { 0 } else { bits ^ 1 << 31 }
}

/// The swizzle that reads `lanes` in `places`, if `ps_2_0` has one.
pub(super) fn ps_2_0_swizzle(places: Mask, lanes: [u32; 4]) -> Option<Swizzle> {
    let reads =
        |swizzle: &Swizzle| places.iter().all(|at| u32::from(swizzle.lane(at)) == lanes[at] & 3);
    let [identity, replicating @ .., _, _, _] = Swizzle::PS_2_0;
    replicating.into_iter().chain([identity]).chain(Swizzle::PS_2_0).find(reads)
}

/// The node that computes each variable, and in which place.
pub(super) fn setters(code: &MachineCode) -> IdVec<Var, Option<(u32, u8)>> {
    let mut setters: IdVec<Var, _> = vec![None; code.vars.len()].into();
    for (at, node) in (0..).zip(&code.nodes) {
        for place in node.mask.iter().filter(|_| node.target.is_none()) {
            setters[node.results[place]] = Some((at, place as u8));
        }
    }
    setters
}
