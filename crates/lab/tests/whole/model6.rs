//! The corpus's job lists for shader model 6: `dxc` takes every job that DXC takes.

use std::path::Path;

use ferrofx::dxc::{self, Arguments, Caller};
use ferrofx_lab::catch;
use ferrofx_lab::jobs::{COMPILER, corpus_list};

use crate::corpus::expect_known_failures;
use crate::on_small_stack;

/// The engine's shaders are large, and much alike.
const ENGINE_STEP: usize = 16;

fn compile(folder: &Path, line: &str, is_for_spirv: bool) -> Result<(), String> {
    let fields: Vec<&str> =
        line.split('\t').map(|field| if field == "-" { "" } else { field }).collect();
    let [source, profile, entry, more, defines] = fields[..] else {
        return Err("a line has five fields".into());
    };
    let path = folder.join(source);
    let mut words = vec![path.display().to_string(), format!("-T{profile}")];
    words.extend((!entry.is_empty()).then(|| format!("-E{entry}")));
    words.extend(is_for_spirv.then(|| "-spirv".into()));
    words.extend(more.split_whitespace().map(|word| word.replace('@', &folder.to_string_lossy())));
    words.extend(defines.split_terminator(';').map(|define| format!("-D{define}")));
    let arguments = Arguments::parse(words.iter().map(String::as_str), Caller::Library)
        .map_err(|error| error.to_string())?;
    let text = std::fs::read(path).map_err(|error| error.to_string())?;
    let outcome = dxc::compile(&COMPILER, &arguments, &text, &mut dxc::Files);
    outcome.products.and_then(|products| products.object).map(drop).ok_or(outcome.messages)
}

fn check_list(list: &str, is_for_spirv: bool, step: usize) {
    let (folder, text) =
        (ferrofx_testing::corpus(), std::fs::read_to_string(corpus_list(list)).unwrap());
    let outcome = |line: &str| {
        let job = line.split('\t').take(2).collect::<Vec<_>>().join(" ");
        (job, on_small_stack(|| catch(|| compile(&folder, line, is_for_spirv))))
    };
    expect_known_failures("dxc", list, text.lines().step_by(step).map(outcome));
}

macro_rules! lists {
    ($($test:ident: $list:literal, $is_for_spirv:literal, $step:expr;)*) => {$(
        #[test]
        fn $test() {
            check_list($list, $is_for_spirv, $step);
        }
    )*};
}

lists! {
    language_to_dxil: "language6.tsv", false, 1;
    language_to_spirv: "language-spirv.tsv", true, 1;
    features_to_dxil: "features6.tsv", false, 1;
    samples_to_dxil: "samples6.tsv", false, 1;
    samples_to_spirv: "vulkan.tsv", true, 1;
    engine_to_dxil: "engine.tsv", false, ENGINE_STEP;
    engine_to_spirv: "engine-spirv.tsv", true, ENGINE_STEP;
}
