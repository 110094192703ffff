//! Where the June 2010 compiler's language differs from the latest. Each row has the verdicts of Microsoft's two.

use ferrofx::CompileFlags;

use crate::{compile, folder};

#[test]
fn each_version_gives_its_own_verdict() {
    let table = std::fs::read_to_string(folder("june-2010.tsv")).unwrap();
    let rows = table.lines().filter(|line| !line.starts_with('#'));
    let wrong = Vec::from_iter(rows.filter_map(|row| {
        let [profile, old, new, source] = Vec::from_iter(row.split('\t'))[..] else {
            panic!("{row}")
        };
        let june_2010 = CompileFlags::JUNE_2010 | CompileFlags::DOUBLE_AS_FLOAT;
        let verdicts = [june_2010.bits(), 0].map(|flags| {
            match compile(&format!("// {profile} {flags:x}\n{source}")) {
                Ok(_) => "ok".into(),
                Err(error) => format!("X{}", error.messages.last().unwrap().code.unwrap_or(0)),
            }
        });
        (verdicts != [old, new]).then(|| format!("{verdicts:?} for {row}"))
    }));
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
