//! The shape of the code: what a listing must hold, what it must not, and how long it may be.

use ferrofx::{Options, Source};

fn instructions(profile: &str, hlsl: &str) -> Vec<String> {
    let options = Options::new(profile).unwrap();
    let bytecode = ferrofx::compile(Source::new("test.hlsl", hlsl), &options).unwrap().value;
    let listing = ferrofx::disassemble(&bytecode, &Default::default()).unwrap();
    let others = ["//", "dcl", "def", "{", profile];
    let lines = listing.lines().map(str::trim);
    let code =
        lines.filter(|line| !line.is_empty() && !others.iter().any(|it| line.starts_with(it)));
    code.map(String::from).collect()
}

#[test]
fn each_shader_has_the_code_that_its_row_says() {
    let mut wrong = Vec::new();
    for row in include_str!("short_code.tsv").lines().filter(|row| !row.starts_with('#')) {
        let [profile, most, present, absent, hlsl] = row.split('\t').collect::<Vec<_>>()[..] else {
            panic!("a row has five columns: {row}");
        };
        let code = instructions(profile, hlsl);
        let has = |pattern: &str| {
            code.iter().any(|line| pattern.split('*').all(|part| line.contains(part)))
        };
        if code.len() > most.parse().unwrap()
            || !present.split_terminator(';').all(has)
            || absent.split_terminator(';').any(has)
        {
            wrong.push(format!("{row}\n{}", code.join("\n")));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}
