//! `cargo xtask bench-lsp` times the language server on WickedEngine's largest shaders, and `cargo xtask replay-lsp`
//! types over the whole corpus.

#[path = "../tests/programs/lsp/client.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod client;
#[path = "../tests/programs/lsp/replay.rs"]
mod replay;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::ExitCode;
use std::time::Instant;

use client::{Client, uri};
use ferrofx::{Compiler, FileIncludes, Options, Source};
use serde_json::json;

const FERROFX: &str = env!("CARGO_BIN_EXE_ferrofx");

const TARGET_MILLISECONDS: f64 = 50.0;

/// It is typed as the first statement of `main`, so most versions have an error.
const TYPED: &str = "float3 probe = normalize(GetCamera().position.xyz - GetSunDirection());";

/// How many edits leave the shader valid, so that it is compiled to the end.
const VALID_EDITS: usize = 40;

fn main() -> ExitCode {
    let arguments = Vec::from_iter(std::env::args().skip(1).filter(|it| it != "--bench"));
    let corpus = ferrofx_testing::find_corpus()
        .expect("run `cargo xtask corpus` first")
        .canonicalize()
        .unwrap();
    let passed = match &Vec::from_iter(arguments.iter().map(|it| &**it))[..] {
        [] => bench(&corpus),
        ["replay"] => replay_all(&corpus, 2, ""),
        ["replay", lines, part @ ..] if let Ok(lines @ 1..) = lines.parse() => {
            replay_all(&corpus, lines, &part.concat())
        }
        _ => {
            eprintln!(
                "usage: cargo xtask bench-lsp\n       cargo xtask replay-lsp [LINES_OF_EACH_FILE [PART_OF_A_PATH]]"
            );
            false
        }
    };
    if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn replay_all(corpus: &Path, lines: usize, part: &str) -> bool {
    let (mut client, mut tally) = (Client::start(FERROFX, json!({})), replay::Tally::default());
    let sources = Vec::from_iter(
        replay::sources(corpus).into_iter().filter(|it| it.to_string_lossy().contains(part)),
    );
    sources.iter().for_each(|path| replay::replay(&mut client, path, lines, &mut tally));
    tally.panics.iter().for_each(|place| println!("panic in {place}"));
    let (files, replay::Tally { keys, completions, .. }) = (sources.len(), tally);
    let panics = std::mem::take(&mut client.panics);
    println!("{files} files, {keys} keys, {completions} with completions, {panics} panics");
    panics == 0 && keys > 0
}

struct Shader {
    name: String,
    profile: String,
    source_bytes: usize,
    code_bytes: usize,
}

fn measure_size(compiler: &Compiler, corpus: &Path, name: &str, profile: &str) -> Shader {
    let path = corpus.join(name);
    let (text, mut includes) =
        (fs::read(&path).unwrap(), FileIncludes::new(&path).search([corpus.join("wicked")]));
    let code = compiler
        .compile(Source::new(name, &text).includes(&mut includes), &Options::new(profile).unwrap());
    let included = includes.inclusions().iter().map(|it| fs::read(&it.path).unwrap().len());
    let (source_bytes, code_bytes) =
        (text.len() + included.sum::<usize>(), code.map_or(0, |it| it.value.len()));
    Shader { name: name.into(), profile: profile.into(), source_bytes, code_bytes }
}

fn bench(corpus: &Path) -> bool {
    let (list, compiler) =
        (fs::read_to_string(corpus.join("engine.tsv")).unwrap(), Compiler::new());
    let jobs = list.lines().map(|line| Vec::from_iter(line.split('\t')));
    let shaders = Vec::from_iter(jobs.map(|job| measure_size(&compiler, corpus, job[0], job[1])));
    let by_source = shaders.iter().max_by_key(|it| it.source_bytes).unwrap();
    let by_code = shaders.iter().max_by_key(|it| it.code_bytes).unwrap();
    let (mut seen, mut worst) = (BTreeSet::new(), 0f64);
    for shader in [by_source, by_code].into_iter().filter(|it| seen.insert(&it.name)) {
        let Shader { name, profile, source_bytes, code_bytes } = shader;
        println!(
            "{name}: {} KB of source with its includes, {} KB of code",
            source_bytes >> 10,
            code_bytes >> 10
        );
        println!("{:48}{:>8}{:>8}{:>8}", "milliseconds after an edit", "median", "95%", "most");
        for (label, settings) in
            [(&**profile, json!({ "profile": profile })), ("no settings", json!({}))]
        {
            let mut client = Client::start(FERROFX, json!({ "initializationOptions": settings }));
            worst = worst.max(session(&mut client, &corpus.join(name), label));
        }
    }
    println!(
        "the slowest 95th percentile of diagnostics and completion is {worst:.1} ms; the target is {TARGET_MILLISECONDS}"
    );
    worst < TARGET_MILLISECONDS
}

/// Returns the 95th percentile.
fn print_row(label: &str, what: &str, mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    let [median, high, most] = [50, 95, 100].map(|it| times[(times.len() - 1) * it / 100]);
    println!("  {label:13}{what:33}{median:8.1}{high:8.1}{most:8.1}");
    high
}

/// Returns the slowest 95th percentile that has a target.
fn session(client: &mut Client, path: &Path, label: &str) -> f64 {
    let (root, lenses) = (uri(path), |uri: &str| json!({ "textDocument": { "uri": uri } }));
    client.open(&root, &fs::read_to_string(path).unwrap());
    // Its entry point may be in a header.
    let symbols = client.ask("workspace/symbol", json!({ "query": "main" }));
    let uri = &symbols[0]["location"]["uri"].as_str().unwrap().to_owned();
    let text = fs::read_to_string(&uri["file://".len()..]).unwrap();
    if *uri != root {
        client.open(uri, &text);
    }
    assert!(client.ask("textDocument/codeLens", lenses(uri))[0].is_object(), "the shader compiles");
    let line = symbols[0]["location"]["range"]["start"]["line"].as_u64().unwrap() as usize;
    let head = text.split_inclusive('\n').take(line).map(str::len).sum::<usize>();
    let start = head + text[head..].find('{').unwrap() + 1;
    let [mut completion, mut diagnostics, mut valid, mut compiled] = [(); 4].map(|()| Vec::new());
    for (at, key) in TYPED.char_indices() {
        let since = Instant::now();
        client.replace(uri, start + at..start + at, &key.to_string());
        let id = client.send_request("textDocument/completion", client.at(uri, start + at + 1));
        let (mut answered, mut diagnosed) = (None, None);
        while answered.is_none() || diagnosed.is_none() {
            client.wait_until(|it| {
                answered.is_none() && it.has_response(id)
                    || diagnosed.is_none() && it.has_diagnostics(uri)
            });
            let now = since.elapsed().as_secs_f64() * 1e3;
            answered = answered.or(client.has_response(id).then_some(now));
            diagnosed = diagnosed.or(client.has_diagnostics(uri).then_some(now));
        }
        let has_items = client.response(id)["result"][0].is_object();
        assert!(has_items || !"(.".contains(key), "no completion after {:?}", &TYPED[..=at]);
        completion.extend(answered);
        diagnostics.extend(diagnosed);
    }
    for _ in 0..VALID_EDITS {
        let since = Instant::now();
        client.replace(uri, start..start, " ");
        client.wait_until(|it| it.has_diagnostics(uri));
        valid.push(since.elapsed().as_secs_f64() * 1e3);
        assert!(
            client.ask("textDocument/codeLens", lenses(uri))[0].is_object(),
            "the shader still compiles"
        );
        compiled.push(since.elapsed().as_secs_f64() * 1e3);
    }
    let rows = [
        ("completion, while typing", completion),
        ("diagnostics, while typing", diagnostics),
        ("diagnostics, valid code", valid),
    ];
    let worst =
        rows.into_iter().map(|(what, times)| print_row(label, what, times)).fold(0.0, f64::max);
    print_row(label, "the whole compile, valid code", compiled);
    worst
}
