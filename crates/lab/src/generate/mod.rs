//! Random programs without undefined results, and the values that every route must give for them.
//!
//! A seed gives a small typed tree (`random`, `program`). `print` writes it as HLSL, and `evaluate` works out its
//! results from the tree alone, with none of the compiler's code. `routes` then compiles the HLSL, runs it as
//! unoptimised IR, as optimised IR, as bytecode and decompiled, and compares each with those results. The first form that
//! differs names the stage with the bug, and `shrink` cuts the program down while it still does.

mod evaluate;
mod operations;
mod print;
mod program;
mod random;
mod routes;
mod shrink;

pub use program::Dialect;
use program::{Inputs, Program};
pub use routes::Reach;

/// A program, with inputs for which it is exact and defined.
#[derive(Clone)]
pub struct Case {
    program: Program,
    runs: Vec<(Inputs, [f32; 4])>,
}

impl Case {
    /// The seed picks the dialect too. With `for_fxc`, the program leaves out what FXC's optimiser refuses.
    pub fn new(seed: u64, for_fxc: bool) -> Case {
        Case::in_dialect(seed, Dialect::ALL[seed as usize % Dialect::ALL.len()], for_fxc)
    }

    fn in_dialect(seed: u64, dialect: Dialect, for_fxc: bool) -> Case {
        let mut rng = fastrand::Rng::with_seed(seed);
        loop {
            let inputs = [(); 4].map(|()| random::inputs(&mut rng, dialect));
            let case = Case::of(random::program(rng.u64(..), dialect, for_fxc), inputs);
            if case.runs.len() >= 2 {
                return case;
            }
        }
    }

    /// Like [`Case::new`], and in HLSL 2021 for a third of the seeds. Half of those are for shader model 6.
    pub fn in_any_language(seed: u64) -> Case {
        let round = seed / Dialect::ALL.len() as u64 % 6;
        let mut case = if round == 5 {
            Case::in_dialect(seed, Dialect::Compute6, false)
        } else {
            Case::new(seed, false)
        };
        case.program.is_2021 = round % 3 == 2;
        case
    }

    fn of(program: Program, inputs: impl IntoIterator<Item = Inputs>) -> Case {
        let runs = inputs
            .into_iter()
            .filter_map(|inputs| Some((inputs, evaluate::evaluate(&program, &inputs)?)))
            .collect();
        Case { program, runs }
    }

    pub fn dialect(&self) -> Dialect {
        self.program.dialect
    }

    pub fn hlsl(&self) -> String {
        print::hlsl(&self.program)
    }

    /// A small case for which `failure` starts as it does for this one, up to the first digit.
    pub fn shrunk(&self, failure: impl Fn(&Case) -> Option<String>) -> Case {
        let kind = |case: &Case| {
            failure(case).map(|text| text.split(char::is_numeric).next().map(String::from))
        };
        let with = |program: &Program| Case::of(program.clone(), self.runs.iter().map(|run| run.0));
        let wanted = kind(self);
        with(&shrink::shrink(self.program.clone(), |program| kind(&with(program)) == wanted))
    }

    /// The case as a file for the probe runner.
    pub fn shader_test(&self) -> String {
        let (model, next) = match self.dialect() {
            Dialect::Vertex3 | Dialect::Pixel3 => ("3.0", "4.0"),
            Dialect::Pixel5 | Dialect::Compute5 => ("5.0", "5.1"),
            Dialect::Compute6 => ("6.2", "6.3\nnative-16-bit\nint64\nfloat64"),
        };
        let (stage, target, run, probe) = match self.dialect() {
            Dialect::Vertex3 => {
                ("vertex", &*[TARGET, PASS_ON].concat(), "draw quad", "probe (0, 0)")
            }
            Dialect::Pixel3 | Dialect::Pixel5 => ("pixel", TARGET, "draw quad", "probe (0, 0)"),
            Dialect::Compute5 | Dialect::Compute6 => {
                ("compute", BUFFERS, "dispatch 1 1 1", "probe uav 0 (0)")
            }
        };
        let language = if self.program.is_2021 { "hlsl 2021\n" } else { "" };
        let mut text = format!(
            "[require]\nshader model >= {model}\nshader model < {next}\n{language}\n{target}[{stage} shader]\n{}\n[test]\n",
            self.hlsl()
        );
        for (inputs, [x, y, z, w]) in &self.runs {
            for (register, input) in inputs.iter().enumerate() {
                let is_integer = register >= 2 && !self.dialect().is_legacy();
                let lanes = input.map(|bits| {
                    if register >= 2 {
                        (bits as i32).to_string()
                    } else {
                        f32::from_bits(bits).to_string()
                    }
                });
                text += &format!(
                    "uniform {} {} {}\n",
                    4 * register,
                    if is_integer { "int4" } else { "float4" },
                    lanes.join(" ")
                );
            }
            text += &format!("{run}\n{probe} f32({x}, {y}, {z}, {w})\n");
        }
        text
    }
}

const TARGET: &str = "[rtv 0]\nsize (2d, 2, 2)\n\n";

/// The sums of shader model 3 are multiples of 1/4096, so rounding takes away the error of interpolation.
const PASS_ON: &str = "[pixel shader]\n\
    float4 main(float4 sum : COLOR) : SV_Target { return floor(sum * 4096 + 0.5) / 4096; }\n\n";

/// The result, and room for the program's own buffer.
const BUFFERS: &str =
    "[uav 0]\nstride 16\nsize (buffer, 1)\n\n0 0 0 0\n\n[uav 1]\nstride 16\nsize (buffer, 12)\n\n";
