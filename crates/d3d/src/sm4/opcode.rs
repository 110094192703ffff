//! The table of instructions.

use ferrofx_base::Version;

use crate::Coded;
use crate::chunk::Counter;

/// What an instruction takes or gives at one operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Float,
    Int,
    Uint,
    Double,
    /// Bits of any type.
    Bits,
    /// `t#`.
    Texture,
    Sampler,
    /// `u#`.
    Uav,
    /// `t#` or `u#`; for raw and structured access `g#` too; for sample queries `rasterizer` too.
    View,
    /// `u#` or `g#`.
    Memory,
    Label,
    Stream,
    Interface,
}

impl Role {
    const fn of(letter: u8) -> Role {
        match letter {
            b'f' => Role::Float,
            b'i' => Role::Int,
            b'u' => Role::Uint,
            b'd' => Role::Double,
            b'x' => Role::Bits,
            b'T' => Role::Texture,
            b'S' => Role::Sampler,
            b'U' => Role::Uav,
            b'V' => Role::View,
            b'M' => Role::Memory,
            b'L' => Role::Label,
            b'O' => Role::Stream,
            b'I' => Role::Interface,
            _ => panic!("unknown letter in the opcode table"),
        }
    }

    const fn all<const N: usize>(letters: &str) -> [Role; N] {
        let (mut roles, mut at) = ([Role::Bits; N], 0);
        while at < N {
            roles[at] = Role::of(letters.as_bytes()[at]);
            at += 1;
        }
        roles
    }

    /// Whether the operand is a number, not an object.
    pub fn is_value(self) -> bool {
        matches!(self, Role::Float | Role::Int | Role::Uint | Role::Double | Role::Bits)
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Traits: u16 {
        /// May have `_sat`.
        const SAT = 1 << 0;
        /// Has `_z` or `_nz`.
        const TEST = 1 << 1;
        /// May have a texel offset.
        const OFFSET = 1 << 2;
        /// In model 5.0, FXC adds the resource's dimension and return type.
        const INDEXABLE = 1 << 3;
        /// Each lane of the result comes from the same lane of each source.
        const LANES = 1 << 4;
        const PIXEL = 1 << 5;
        const GEOMETRY = 1 << 6;
        const HULL = 1 << 7;
        /// Needs the global flag for Direct3D 11.1's double or shader extensions.
        const EXTENSION = 1 << 8;
        /// The second destination is a tiled resource's status.
        const FEEDBACK = 1 << 9;
        /// Indents what follows in a listing.
        const OPENS = 1 << 10;
        const CLOSES = 1 << 11;
    }
}

#[derive(Clone, Copy, Debug)]
pub struct OpcodeInfo {
    pub mnemonic: &'static str,
    pub destinations: &'static [Role],
    pub sources: &'static [Role],
    /// The first shader model that has it on every kind of resource.
    pub since: Version,
    /// Where `STAT` counts it; `Instructions` if nowhere else.
    pub counter: Counter,
    pub traits: Traits,
}

macro_rules! opcodes {
    ($($variant:ident $code:literal $mnemonic:literal $dst:literal $src:literal $since:literal
        $counter:ident $($traits:ident)*;)*) => {
        crate::coded::coded! {
            Opcode: u8, "opcode" { $($variant $code $mnemonic;)* }
        }

        impl Opcode {
            #[inline]
            pub fn info(self) -> &'static OpcodeInfo {
                match self {
                    $(Opcode::$variant => const {
                        &OpcodeInfo {
                            mnemonic: $mnemonic,
                            destinations: &const { Role::all::<{ $dst.len() }>($dst) },
                            sources: &const { Role::all::<{ $src.len() }>($src) },
                            since: Version($since / 10, $since % 10),
                            counter: Counter::$counter,
                            traits: Traits::empty()$(.union(Traits::$traits))*,
                        }
                    },)*
                }
            }
        }
    };
}

impl Opcode {
    #[inline]
    pub fn has(self, traits: Traits) -> bool {
        self.info().traits.contains(traits)
    }

    pub fn mnemonic(self) -> &'static str {
        self.name()
    }

    /// Whether this only starts a part of a hull shader.
    pub fn is_phase(self) -> bool {
        self.has(Traits::HULL)
    }

    /// Whether the source with this number must name a single lane in shader model `version`.
    pub fn takes_one_lane(self, source: usize, version: Version) -> bool {
        use Opcode::*;
        match self {
            IShl | IShr | UShr => source == 1 && version < Version(5, 0),
            Switch | Case | ResInfo | LdRaw | LdRawS | StoreRaw | CheckAccess => source == 0,
            LdStructured | LdStructuredS | StoreStructured => source < 2,
            SamplePos | EvalSampleIndex => source == 1,
            LdMs | LdMsS => source == 2,
            SampleD => false,
            SampleDClS => source == 5,
            _ if self.info().counter == Counter::Atomic => source > 0,
            // A level, a bias, a reference or a clamp follows the sampler.
            _ => self.has(Traits::TEST) || self.info().sources[..source].contains(&Role::Sampler),
        }
    }

    /// The roles of all operands, destinations first.
    pub fn roles(self) -> impl Iterator<Item = Role> {
        self.info().destinations.iter().chain(self.info().sources).copied()
    }
}

// Operands: float, int, uint, double, x untyped; Texture, Sampler, Uav, View, Memory, Label,
// O stream, Interface.
opcodes! {
    // variant         code  mnemonic               dst  src   since counter      traits
    Add                   0  "add"                  "f"  "ff"     40 Float        SAT LANES;
    And                   1  "and"                  "x"  "xx"     40 Uint         LANES;
    Break                 2  "break"                ""   ""       40 StaticFlow;
    BreakC                3  "breakc"               ""   "x"      40 DynamicFlow  TEST;
    Call                  4  "call"                 ""   "L"      40 Instructions;
    CallC                 5  "callc"                ""   "xL"     40 DynamicFlow  TEST;
    Case                  6  "case"                 ""   "i"      40 Instructions;
    Continue              7  "continue"             ""   ""       40 StaticFlow;
    ContinueC             8  "continuec"            ""   "x"      40 DynamicFlow  TEST;
    Cut                   9  "cut"                  ""   ""       40 Cut          GEOMETRY;
    Default              10  "default"              ""   ""       40 Instructions;
    DerivRtx             11  "deriv_rtx"            "f"  "f"      40 Float        SAT LANES PIXEL;
    DerivRty             12  "deriv_rty"            "f"  "f"      40 Float        SAT LANES PIXEL;
    Discard              13  "discard"              ""   "x"      40 Instructions TEST PIXEL;
    Div                  14  "div"                  "f"  "ff"     40 Float        SAT LANES;
    Dp2                  15  "dp2"                  "f"  "ff"     40 Float        SAT;
    Dp3                  16  "dp3"                  "f"  "ff"     40 Float        SAT;
    Dp4                  17  "dp4"                  "f"  "ff"     40 Float        SAT;
    Else                 18  "else"                 ""   ""       40 StaticFlow   OPENS CLOSES;
    Emit                 19  "emit"                 ""   ""       40 Emit         GEOMETRY;
    EmitThenCut          20  "emit_then_cut"        ""   ""       40 Emit         GEOMETRY;
    EndIf                21  "endif"                ""   ""       40 Instructions CLOSES;
    EndLoop              22  "endloop"              ""   ""       40 Instructions CLOSES;
    EndSwitch            23  "endswitch"            ""   ""       40 Instructions CLOSES;
    Eq                   24  "eq"                   "u"  "ff"     40 Float        LANES;
    Exp                  25  "exp"                  "f"  "f"      40 Float        SAT LANES;
    Frc                  26  "frc"                  "f"  "f"      40 Float        SAT LANES;
    FtoI                 27  "ftoi"                 "i"  "f"      40 Conversion   LANES;
    FtoU                 28  "ftou"                 "u"  "f"      40 Conversion   LANES;
    Ge                   29  "ge"                   "u"  "ff"     40 Float        LANES;
    IAdd                 30  "iadd"                 "i"  "ii"     40 Int          LANES;
    If                   31  "if"                   ""   "x"      40 DynamicFlow  TEST OPENS;
    IEq                  32  "ieq"                  "u"  "ii"     40 Int          LANES;
    IGe                  33  "ige"                  "u"  "ii"     40 Int          LANES;
    ILt                  34  "ilt"                  "u"  "ii"     40 Int          LANES;
    IMad                 35  "imad"                 "i"  "iii"    40 Int          LANES;
    IMax                 36  "imax"                 "i"  "ii"     40 Int          LANES;
    IMin                 37  "imin"                 "i"  "ii"     40 Int          LANES;
    IMul                 38  "imul"                 "ii" "ii"     40 Int          LANES;
    INe                  39  "ine"                  "u"  "ii"     40 Int          LANES;
    INeg                 40  "ineg"                 "i"  "i"      40 Int          LANES;
    IShl                 41  "ishl"                 "i"  "iu"     40 Int          LANES;
    IShr                 42  "ishr"                 "i"  "iu"     40 Int          LANES;
    ItoF                 43  "itof"                 "f"  "i"      40 Conversion   LANES;
    Label                44  "label"                ""   "L"      40 Instructions;
    Ld                   45  "ld"                   "x"  "iT"     40 Load         OFFSET INDEXABLE;
    LdMs                 46  "ldms"                 "x"  "iTi"    40 Load         OFFSET INDEXABLE;
    Log                  47  "log"                  "f"  "f"      40 Float        SAT LANES;
    Loop                 48  "loop"                 ""   ""       40 Instructions OPENS;
    Lt                   49  "lt"                   "u"  "ff"     40 Float        LANES;
    Mad                  50  "mad"                  "f"  "fff"    40 Float        SAT LANES;
    Min                  51  "min"                  "f"  "ff"     40 Float        SAT LANES;
    Max                  52  "max"                  "f"  "ff"     40 Float        SAT LANES;
    Mov                  54  "mov"                  "x"  "x"      40 Mov          SAT LANES;
    MovC                 55  "movc"                 "x"  "xxx"    40 Movc         SAT LANES;
    Mul                  56  "mul"                  "f"  "ff"     40 Float        SAT LANES;
    Ne                   57  "ne"                   "u"  "ff"     40 Float        LANES;
    Nop                  58  "nop"                  ""   ""       40 Instructions;
    Not                  59  "not"                  "x"  "x"      40 Uint         LANES;
    Or                   60  "or"                   "x"  "xx"     40 Uint         LANES;
    ResInfo              61  "resinfo"              "x"  "uV"     40 Instructions INDEXABLE;
    Ret                  62  "ret"                  ""   ""       40 StaticFlow;
    RetC                 63  "retc"                 ""   "x"      40 DynamicFlow  TEST;
    RoundNe              64  "round_ne"             "f"  "f"      40 Float        SAT LANES;
    RoundNi              65  "round_ni"             "f"  "f"      40 Float        SAT LANES;
    RoundPi              66  "round_pi"             "f"  "f"      40 Float        SAT LANES;
    RoundZ               67  "round_z"              "f"  "f"      40 Float        SAT LANES;
    Rsq                  68  "rsq"                  "f"  "f"      40 Float        SAT LANES;
    Sample               69  "sample"               "f"  "fTS"    40 Sample       OFFSET INDEXABLE PIXEL;
    SampleC              70  "sample_c"             "f"  "fTSf"   40 Compare      OFFSET INDEXABLE PIXEL;
    SampleCLz            71  "sample_c_lz"          "f"  "fTSf"   40 Compare      OFFSET INDEXABLE;
    SampleL              72  "sample_l"             "f"  "fTSf"   40 Load         OFFSET INDEXABLE;
    SampleD              73  "sample_d"             "f"  "fTSff"  40 Gradient     OFFSET INDEXABLE;
    SampleB              74  "sample_b"             "f"  "fTSf"   40 Bias         OFFSET INDEXABLE PIXEL;
    Sqrt                 75  "sqrt"                 "f"  "f"      40 Float        SAT LANES;
    Switch               76  "switch"               ""   "i"      40 DynamicFlow  OPENS;
    SinCos               77  "sincos"               "ff" "f"      40 Float        SAT LANES;
    UDiv                 78  "udiv"                 "uu" "uu"     40 Uint         LANES;
    ULt                  79  "ult"                  "u"  "uu"     40 Uint         LANES;
    UGe                  80  "uge"                  "u"  "uu"     40 Uint         LANES;
    UMul                 81  "umul"                 "uu" "uu"     40 Uint         LANES;
    UMad                 82  "umad"                 "u"  "uuu"    40 Uint         LANES;
    UMax                 83  "umax"                 "u"  "uu"     40 Uint         LANES;
    UMin                 84  "umin"                 "u"  "uu"     40 Uint         LANES;
    UShr                 85  "ushr"                 "u"  "uu"     40 Uint         LANES;
    UtoF                 86  "utof"                 "f"  "u"      40 Conversion   LANES;
    Xor                  87  "xor"                  "x"  "xx"     40 Uint         LANES;
    Lod                 108  "lod"                  "f"  "fTS"    41 Lod          PIXEL;
    Gather4             109  "gather4"              "x"  "fTS"    41 Gather       OFFSET INDEXABLE;
    SamplePos           110  "samplepos"            "f"  "Vu"     41 Instructions;
    SampleInfo          111  "sampleinfo"           "x"  "V"      41 Instructions;
    HsDecls             113  "hs_decls"             ""   ""       50 Instructions HULL;
    HsControlPointPhase 114  "hs_control_point_phase" ""   ""       50 Instructions HULL;
    HsForkPhase         115  "hs_fork_phase"        ""   ""       50 Instructions HULL;
    HsJoinPhase         116  "hs_join_phase"        ""   ""       50 Instructions HULL;
    EmitStream          117  "emit_stream"          ""   "O"      50 Emit         GEOMETRY;
    CutStream           118  "cut_stream"           ""   "O"      50 Cut          GEOMETRY;
    EmitThenCutStream   119  "emit_then_cut_stream" ""   "O"      50 Emit         GEOMETRY;
    FCall               120  "fcall"                ""   "I"      50 Instructions;
    BufInfo             121  "bufinfo"              "u"  "V"      50 Instructions INDEXABLE;
    DerivRtxCoarse      122  "deriv_rtx_coarse"     "f"  "f"      50 Float        SAT LANES PIXEL;
    DerivRtxFine        123  "deriv_rtx_fine"       "f"  "f"      50 Float        SAT LANES PIXEL;
    DerivRtyCoarse      124  "deriv_rty_coarse"     "f"  "f"      50 Float        SAT LANES PIXEL;
    DerivRtyFine        125  "deriv_rty_fine"       "f"  "f"      50 Float        SAT LANES PIXEL;
    Gather4C            126  "gather4_c"            "f"  "fTSf"   50 Instructions OFFSET INDEXABLE;
    Gather4Po           127  "gather4_po"           "x"  "fiTS"   50 Gather       INDEXABLE;
    Gather4PoC          128  "gather4_po_c"         "f"  "fiTSf"  50 Instructions INDEXABLE;
    Rcp                 129  "rcp"                  "f"  "f"      50 Instructions SAT LANES;
    F32toF16            130  "f32tof16"             "u"  "f"      50 Instructions LANES;
    F16toF32            131  "f16tof32"             "f"  "u"      50 Instructions LANES;
    UAddC               132  "uaddc"                "uu" "uu"     50 Instructions LANES;
    USubB               133  "usubb"                "uu" "uu"     50 Instructions LANES;
    CountBits           134  "countbits"            "u"  "u"      50 Instructions LANES;
    FirstBitHi          135  "firstbit_hi"          "u"  "u"      50 Instructions LANES;
    FirstBitLo          136  "firstbit_lo"          "u"  "u"      50 Instructions LANES;
    FirstBitSHi         137  "firstbit_shi"         "u"  "i"      50 Instructions LANES;
    UBfe                138  "ubfe"                 "u"  "uuu"    50 Instructions LANES;
    IBfe                139  "ibfe"                 "i"  "uui"    50 Instructions LANES;
    Bfi                 140  "bfi"                  "u"  "uuuu"   50 Instructions LANES;
    BfRev               141  "bfrev"                "u"  "u"      50 Instructions LANES;
    SwapC               142  "swapc"                "xx" "xxx"    50 Instructions LANES;
    LdUavTyped          163  "ld_uav_typed"         "x"  "uU"     50 Load         INDEXABLE;
    StoreUavTyped       164  "store_uav_typed"      "U"  "ux"     50 Store;
    LdRaw               165  "ld_raw"               "x"  "uV"     40 Load         INDEXABLE;
    StoreRaw            166  "store_raw"            "M"  "ux"     40 Store;
    LdStructured        167  "ld_structured"        "x"  "uuV"    40 Load         INDEXABLE;
    StoreStructured     168  "store_structured"     "M"  "uux"    40 Store;
    AtomicAnd           169  "atomic_and"           "M"  "uu"     50 Atomic;
    AtomicOr            170  "atomic_or"            "M"  "uu"     50 Atomic;
    AtomicXor           171  "atomic_xor"           "M"  "uu"     50 Atomic;
    AtomicCmpStore      172  "atomic_cmp_store"     "M"  "uuu"    50 Atomic;
    AtomicIAdd          173  "atomic_iadd"          "M"  "ui"     50 Atomic;
    AtomicIMax          174  "atomic_imax"          "M"  "ui"     50 Atomic;
    AtomicIMin          175  "atomic_imin"          "M"  "ui"     50 Atomic;
    AtomicUMax          176  "atomic_umax"          "M"  "uu"     50 Atomic;
    AtomicUMin          177  "atomic_umin"          "M"  "uu"     50 Atomic;
    ImmAtomicAlloc      178  "imm_atomic_alloc"     "u"  "U"      50 Atomic;
    ImmAtomicConsume    179  "imm_atomic_consume"   "u"  "U"      50 Atomic;
    ImmAtomicIAdd       180  "imm_atomic_iadd"      "iM" "ui"     50 Atomic;
    ImmAtomicAnd        181  "imm_atomic_and"       "uM" "uu"     50 Atomic;
    ImmAtomicOr         182  "imm_atomic_or"        "uM" "uu"     50 Atomic;
    ImmAtomicXor        183  "imm_atomic_xor"       "uM" "uu"     50 Atomic;
    ImmAtomicExch       184  "imm_atomic_exch"      "xM" "ux"     50 Atomic;
    ImmAtomicCmpExch    185  "imm_atomic_cmp_exch"  "uM" "uuu"    50 Atomic;
    ImmAtomicIMax       186  "imm_atomic_imax"      "iM" "ui"     50 Atomic;
    ImmAtomicIMin       187  "imm_atomic_imin"      "iM" "ui"     50 Atomic;
    ImmAtomicUMax       188  "imm_atomic_umax"      "uM" "uu"     50 Atomic;
    ImmAtomicUMin       189  "imm_atomic_umin"      "uM" "uu"     50 Atomic;
    Sync                190  "sync"                 ""   ""       40 Barrier;
    DAdd                191  "dadd"                 "d"  "dd"     50 Instructions SAT;
    DMax                192  "dmax"                 "d"  "dd"     50 Instructions SAT;
    DMin                193  "dmin"                 "d"  "dd"     50 Instructions SAT;
    DMul                194  "dmul"                 "d"  "dd"     50 Instructions SAT;
    DEq                 195  "deq"                  "u"  "dd"     50 Instructions;
    DGe                 196  "dge"                  "u"  "dd"     50 Instructions;
    DLt                 197  "dlt"                  "u"  "dd"     50 Instructions;
    DNe                 198  "dne"                  "u"  "dd"     50 Instructions;
    DMov                199  "dmov"                 "d"  "d"      50 Instructions SAT;
    DMovC               200  "dmovc"                "d"  "xdd"    50 Instructions SAT;
    DtoF                201  "dtof"                 "f"  "d"      50 Conversion   SAT;
    FtoD                202  "ftod"                 "d"  "f"      50 Conversion   SAT;
    EvalSnapped         203  "eval_snapped"         "f"  "fi"     50 Instructions SAT PIXEL;
    EvalSampleIndex     204  "eval_sample_index"    "f"  "fu"     50 Instructions SAT PIXEL;
    EvalCentroid        205  "eval_centroid"        "f"  "f"      50 Instructions SAT PIXEL;
    Abort               207  "abort"                ""   ""       40 Instructions;
    DebugBreak          208  "debug_break"          ""   ""       40 Instructions;
    DDiv                210  "ddiv"                 "d"  "dd"     50 Instructions SAT EXTENSION;
    DFma                211  "dfma"                 "d"  "ddd"    50 Float        SAT EXTENSION;
    DRcp                212  "drcp"                 "d"  "d"      50 Instructions SAT EXTENSION;
    Msad                213  "msad"                 "u"  "uuu"    50 Instructions LANES EXTENSION;
    DtoI                214  "dtoi"                 "i"  "d"      50 Conversion   EXTENSION;
    DtoU                215  "dtou"                 "u"  "d"      50 Conversion   EXTENSION;
    ItoD                216  "itod"                 "d"  "i"      50 Conversion   EXTENSION;
    UtoD                217  "utod"                 "d"  "u"      50 Conversion   EXTENSION;
    Gather4S            219  "gather4_s"            "xu" "fTS"    50 Gather       OFFSET INDEXABLE FEEDBACK;
    Gather4CS           220  "gather4_c_s"          "fu" "fTSf"   50 Gather       OFFSET INDEXABLE FEEDBACK;
    Gather4PoS          221  "gather4_po_s"         "xu" "fiTS"   50 Gather       INDEXABLE FEEDBACK;
    Gather4PoCS         222  "gather4_po_c_s"       "fu" "fiTSf"  50 Gather       INDEXABLE FEEDBACK;
    LdS                 223  "ld_s"                 "xu" "iT"     50 Load         OFFSET INDEXABLE FEEDBACK;
    LdMsS               224  "ldms_s"               "xu" "iTi"    50 Load         OFFSET INDEXABLE FEEDBACK;
    LdUavTypedS         225  "ld_uav_typed_s"       "xu" "uU"     50 Load         INDEXABLE FEEDBACK;
    LdRawS              226  "ld_raw_s"             "xu" "uV"     50 Load         INDEXABLE FEEDBACK;
    LdStructuredS       227  "ld_structured_s"      "xu" "uuV"    50 Load         INDEXABLE FEEDBACK;
    SampleLS            228  "sample_l_s"           "fu" "fTSf"   50 Load         OFFSET INDEXABLE FEEDBACK;
    SampleCLzS          229  "sample_c_lz_s"        "fu" "fTSf"   50 Compare      OFFSET INDEXABLE FEEDBACK;
    SampleClS           230  "sample_cl_s"          "fu" "fTSf"   50 Sample       OFFSET INDEXABLE FEEDBACK PIXEL;
    SampleBClS          231  "sample_b_cl_s"        "fu" "fTSff"  50 Bias         OFFSET INDEXABLE FEEDBACK PIXEL;
    SampleDClS          232  "sample_d_cl_s"        "fu" "fTSfff" 50 Gradient     OFFSET INDEXABLE FEEDBACK;
    SampleCClS          233  "sample_c_cl_s"        "fu" "fTSff"  50 Compare      OFFSET INDEXABLE FEEDBACK PIXEL;
    CheckAccess         234  "check_access_fully_mapped" "u"  "u"      50 Instructions;
}
