//! `tests/idioms.tsv`: float idioms, each run beside FXC's code for it on zero, negatives, infinities and NaN.

use ferrofx::{CompileFlags, Options, Source};
use ferrofx_ir::interpret::{self, Request, Word, World};
use ferrofx_ir::{Builtin, Side};
use ferrofx_lab::jobs::Job;
use ferrofx_lab::stages;

use crate::root;

const VALUES: [f32; 9] =
    [0.0, 1.0, -1.0, 0.5, -2.6, 7.7, f32::INFINITY, f32::NEG_INFINITY, f32::NAN];
const INPUTS: [&str; 3] = ["x", "y", "z"];

/// What comes before the instructions in each of FXC's listings.
const DECLARATIONS: &str = "
// Input signature:
//
// Name                 Index   Mask Register SysValue  Format   Used
// -------------------- ----- ------ -------- -------- ------- ------
// X                        0   x           0     NONE   float   x
// Y                        0    y          0     NONE   float    y
// Z                        0     z         0     NONE   float     z
//
//
// Output signature:
//
// Name                 Index   Mask Register SysValue  Format   Used
// -------------------- ----- ------ -------- -------- ------- ------
// SV_Target                0   x           0   TARGET   float   x
//
ps_5_0
dcl_globalFlags enableDoublePrecisionFloatOps | enable11_1DoubleExtensions
dcl_input_ps linear v0.xyz
dcl_output o0.x
dcl_temps 4
";

/// One thread for each combination of values of the inputs that an idiom names.
struct Grid(Vec<[f32; 3]>);

impl Grid {
    fn new(idiom: &str) -> Grid {
        let names = |input| idiom.split(|it: char| !it.is_alphanumeric()).any(|word| word == input);
        let [xs, ys, zs] =
            INPUTS.map(|input| if names(input) { &VALUES[..] } else { &VALUES[..1] });
        let pairs = xs.iter().flat_map(|&x| ys.iter().map(move |&y| (x, y)));
        Grid(pairs.flat_map(|(x, y)| zs.iter().map(move |&z| [x, y, z])).collect())
    }

    fn run(&self, bytecode: &[u8]) -> Vec<f32> {
        let shader = stages::lift(bytecode).unwrap();
        let outcome = interpret::run(&shader, self, self.0.len() as u32, 1 << 24).unwrap();
        let outputs = outcome
            .written
            .iter()
            .filter(|(word, _)| matches!(word, Word::Port { side: Side::Output, .. }));
        let results: Vec<f32> = outputs.map(|(_, &bits)| f32::from_bits(bits)).collect();
        assert_eq!(results.len(), self.0.len());
        results
    }
}

impl World for Grid {
    fn initial(&self, word: &Word, _: bool) -> u32 {
        let Word::Port { thread, semantic, .. } = word else {
            unreachable!("idioms read inputs alone")
        };
        let input = INPUTS.iter().position(|name| name.eq_ignore_ascii_case(&semantic.0)).unwrap();
        self.0[*thread as usize][input].to_bits()
    }

    fn builtin(&self, _: u32, _: Builtin) -> [u32; 4] {
        unreachable!("idioms read inputs alone")
    }

    fn answer(&self, _: &Request) -> [u32; 4] {
        unreachable!("idioms read inputs alone")
    }
}

/// Sums and products may be taken in another order, which changes the last bits.
fn agree(a: f32, b: f32) -> bool {
    a == b
        || (a.is_nan() && b.is_nan())
        || (a.is_finite() && (a - b).abs() <= 2e-5 * (1.0 + a.abs()))
}

/// How far we agree with FXC, in the words of the third column.
fn agreement(idiom: &str, theirs: &str) -> &'static str {
    let body = if idiom.contains("return") { idiom.into() } else { format!("return {idiom};") };
    let source =
        format!("float main(float x : X, float y : Y, float z : Z) : SV_Target {{ {body} }}");
    let ours = Job::new("idiom.hlsl", source, Options::new("ps_5_0").unwrap()).compile();
    let theirs = format!("{DECLARATIONS}{}\nret\n", theirs.replace("; ", "\n"));
    let theirs =
        ferrofx::assemble(Source::new("idiom.asm", theirs.as_bytes()), CompileFlags::empty());
    let grid = Grid::new(idiom);
    let results = grid.run(&theirs.unwrap().value).into_iter().zip(grid.run(&ours.unwrap()));
    let differences: Vec<_> =
        grid.0.iter().zip(results).filter(|(_, (a, b))| !agree(*a, *b)).collect();
    match differences
        .iter()
        .any(|(inputs, (theirs, _))| inputs.iter().chain([theirs]).all(|it| it.is_finite()))
    {
        true => "differs",
        false if differences.is_empty() => "same",
        false => "finite",
    }
}

#[test]
fn each_idiom_agrees_with_fxc_as_far_as_its_last_column_says() {
    let table = std::fs::read_to_string(root().join("tests/idioms.tsv")).unwrap();
    let rows = table.lines().filter(|line| !line.starts_with('#'));
    let wrong = rows.filter_map(|line| {
        let [idiom, theirs, wanted] = line.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let found = agreement(idiom, theirs);
        (!wanted.starts_with(found)).then(|| format!("{idiom}\t{found}"))
    });
    assert_eq!(wrong.collect::<Vec<_>>().join("\n"), "");
}
