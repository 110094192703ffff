//! The `D3DCOMPILE_` flags.

bitflags::bitflags! {
    /// Switches for one compile, with the values of Microsoft's `D3DCOMPILE_` constants.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct CompileFlags: u32 {
        const DEBUG = 1 << 0;
        const SKIP_VALIDATION = 1 << 1;
        const SKIP_OPTIMIZATION = 1 << 2;
        const PACK_MATRIX_ROW_MAJOR = 1 << 3;
        const PACK_MATRIX_COLUMN_MAJOR = 1 << 4;
        const PARTIAL_PRECISION = 1 << 5;
        const FORCE_VS_SOFTWARE_NO_OPT = 1 << 6;
        const FORCE_PS_SOFTWARE_NO_OPT = 1 << 7;
        const NO_PRESHADER = 1 << 8;
        const AVOID_FLOW_CONTROL = 1 << 9;
        const PREFER_FLOW_CONTROL = 1 << 10;
        const ENABLE_STRICTNESS = 1 << 11;
        const ENABLE_BACKWARDS_COMPATIBILITY = 1 << 12;
        const IEEE_STRICTNESS = 1 << 13;
        /// With [`Self::OPTIMIZATION_LEVEL3`], level 2; with neither, level 1.
        const OPTIMIZATION_LEVEL0 = 1 << 14;
        const OPTIMIZATION_LEVEL3 = 1 << 15;
        /// DXC's `-ignore-line-directives`: `#line` changes nothing. It is for the newer dialects.
        const IGNORE_LINE_DIRECTIVES = 1 << 16;
        /// `D3DXSHADER_USE_LEGACY_D3DX9_31_DLL`: compiles for `ps_1_1` to `ps_1_4` where FXC would not. It shares the bit
        /// of [`Self::IGNORE_LINE_DIRECTIVES`], which FXC's dialect does not have.
        const PIXEL_1 = 1 << 16;
        /// DXC's `-flegacy-macro-expansion`: a macro's arguments are expanded before `##` joins them, as in FXC's dialect.
        const LEGACY_MACRO_EXPANSION = 1 << 17;
        const WARNINGS_ARE_ERRORS = 1 << 18;
        const RESOURCES_MAY_ALIAS = 1 << 19;
        const ENABLE_UNBOUNDED_DESCRIPTOR_TABLES = 1 << 20;
        const ALL_RESOURCES_BOUND = 1 << 21;
        const DEBUG_NAME_FOR_SOURCE = 1 << 22;
        const DEBUG_NAME_FOR_BINARY = 1 << 23;
        /// The language of the June 2010 compiler, `d3dcompiler_43.dll`. It lacks the later keywords and types, and
        /// accepts some things that later versions refuse. It goes with [`Self::DOUBLE_AS_FLOAT`].
        const JUNE_2010 = 1 << 24;
        /// Accepts what vkd3d does and FXC does not: more instructions than the profile has slots, stores to uniforms,
        /// `half` globals, and `tex2D` in shader model 4.
        const LENIENT = 1 << 25;
        /// Refuses a store to a uniform, even where another flag allows it.
        const CONST_UNIFORMS = 1 << 26;
        /// Takes `POSITION`, `COLOR` and the like for system values, as `/Gec` does, but also in shader model 5.1.
        const LEGACY_SEMANTICS = 1 << 27;
        /// Takes `double` for `float` in shader models 1 to 3.
        const DOUBLE_AS_FLOAT = 1 << 28;
        /// DXC's `-enable-16bit-types`, from shader model 6.2: `half` and the `min16` types have exactly 16 bits.
        const ENABLE_16BIT_TYPES = 1 << 29;
        /// `D3DCOMPILE_EFFECT_CHILD_EFFECT`, which `D3DCompile` takes in its second set of flags.
        const EFFECT_CHILD = 1 << 30;
        /// `D3DCOMPILE_EFFECT_ALLOW_SLOW_OPS`, also of the second set.
        const EFFECT_ALLOW_SLOW_OPS = 1 << 31;
    }
}

impl CompileFlags {
    /// Those that Microsoft's compiler does not have.
    pub const OWN: CompileFlags = CompileFlags::IGNORE_LINE_DIRECTIVES
        .union(CompileFlags::LEGACY_MACRO_EXPANSION)
        .union(CompileFlags::JUNE_2010)
        .union(CompileFlags::LENIENT)
        .union(CompileFlags::CONST_UNIFORMS)
        .union(CompileFlags::LEGACY_SEMANTICS)
        .union(CompileFlags::DOUBLE_AS_FLOAT)
        .union(CompileFlags::ENABLE_16BIT_TYPES);

    /// Whether Direct3D 9's habits are allowed in any shader model.
    pub fn allows_legacy_code(self) -> bool {
        self.intersects(Self::ENABLE_BACKWARDS_COMPATIBILITY | Self::LENIENT)
    }
}
