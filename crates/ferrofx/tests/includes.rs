//! Which file an `#include` finds on the disk.

use std::fs;
use std::path::{Path, PathBuf};

use ferrofx::{FileCache, FileIncludes, Source};

/// Each `k.h` holds the name of its folder, and `lib/b.h` includes one.
fn layout(test: &str) -> PathBuf {
    let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join(test);
    for (name, text) in [("k.h", "top"), ("lib/k.h", "lib"), ("lib/b.h", "#include <k.h>")] {
        fs::create_dir_all(root.join("lib")).unwrap();
        fs::write(root.join(name), text).unwrap();
    }
    root
}

fn last_word(mut includes: FileIncludes) -> String {
    let source = Source::new("main.hlsl", "#include \"Lib\\b.h\"").includes(&mut includes);
    let text = String::from_utf8(ferrofx::preprocess(source).unwrap().value).unwrap();
    text.split_whitespace().last().unwrap().into()
}

#[test]
fn the_standard_handler_prefers_the_folder_of_the_main_source() {
    let main = layout("standard-includes").join("main.hlsl");
    assert_eq!(last_word(FileIncludes::new(&main)), "lib");
    assert_eq!(last_word(FileIncludes::standard(&main)), "top");
    assert_eq!(last_word(FileIncludes::standard(main.to_str().unwrap().replace('/', "\\"))), "top");
    fs::remove_file(main.with_file_name("k.h")).unwrap();
    assert_eq!(last_word(FileIncludes::standard(&main)), "lib");
}

#[test]
fn a_scan_follows_every_directive_and_ends_in_a_cycle() {
    let root = layout("scanned-includes");
    fs::write(root.join("lib/c.h"), "#include \"../lib/c.h\"\n  # include /**/ \"b.h\"").unwrap();
    let mut includes = FileIncludes::new(root.join("main.hlsl"));
    includes.read_all_reachable(b"#if 0\n#include <none.h>\n#include <lib/c.h>\n#endif");
    let found: Vec<_> = includes.inclusions().iter().map(|it| it.name.as_str()).collect();
    assert_eq!(found, ["lib/c.h", "../lib/c.h", "b.h", "k.h"]);
}

#[test]
fn a_cache_finds_the_same_files_and_then_ignores_the_disk() {
    let (main, cache) = (layout("cached-includes").join("main.hlsl"), FileCache::default());
    let cached = || last_word(FileIncludes::standard(&main).cache(&cache));
    assert_eq!(cached(), "top");
    fs::remove_file(main.with_file_name("k.h")).unwrap();
    assert_eq!(cached(), "top");
    assert_eq!(last_word(FileIncludes::new(&main).cache(&cache)), "lib");
    assert_eq!(last_word(FileIncludes::standard(&main).cache(&FileCache::default())), "lib");
}

/// From the third compile on, the header's function is skipped, and the macro in it is never expanded.
#[test]
fn the_handler_learns_which_macros_were_ignored() {
    let root = layout("ignored-macros");
    fs::write(
        root.join("f.h"),
        "#define VIA INNER\nfloat f() { return VIA; }\nfloat g() { return 1; }",
    )
    .unwrap();
    let text = "#include \"f.h\"\n#ifdef ASKED\n#if TESTED\nSKIPPED\n#endif\n#endif\n\
                float main() : SV_Target { return f(); }";
    let names = ["INNER", "ASKED", "TESTED", "SKIPPED", "ABSENT"];
    let compiler = ferrofx::Compiler::new();
    for _ in 0..4 {
        let mut includes = FileIncludes::new(root.join("main.hlsl"));
        assert!(!includes.ignored_macro("ABSENT"));
        let source =
            Source::new("main.hlsl", text).defines(names.map(|name| (name.into(), "0".into())));
        compiler
            .compile(source.includes(&mut includes), &ferrofx::Options::new("ps_5_0").unwrap())
            .unwrap();
        assert_eq!(
            names.map(|name| includes.ignored_macro(name)),
            [false, true, false, true, true]
        );
    }
}
