//! `cargo xtask differ`: looks for wrong code by running shaders in several forms.

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use ferrofx::CompileFlags;
use ferrofx_lab::compare::{self, Effort, Verdict};
use ferrofx_lab::generate::{Case, Reach};
use ferrofx_lab::{catch, decompiled, dxil, interface, jobs, stages};
use ferrofx_probe::gpu::Gpu;

#[derive(Parser)]
enum Command {
    /// Run random programs unoptimised, optimised, as bytecode and decompiled; shrink those that go wrong
    Random {
        #[arg(default_value_t = 1000)]
        count: u64,
        #[arg(long, default_value_t = 0)]
        first_seed: u64,
        /// Stop after this many failures
        #[arg(long, default_value_t = 5)]
        failures: usize,
        /// Where shrunk failures go, as .shader_test files
        #[arg(long, default_value = "target/differ")]
        out: PathBuf,
        /// Run them as SPIR-V on a Vulkan driver too
        #[arg(long)]
        vulkan: bool,
        /// Compile them with /Od and /Zi
        #[arg(long, conflicts_with = "vulkan")]
        debug: bool,
    },
    /// Write random programs as .shader_test files, and as .hlsl files with the job lists sm5.tsv and sm3.tsv
    Write {
        count: u64,
        out: PathBuf,
        #[arg(long, default_value_t = 0)]
        first_seed: u64,
        /// Leave out what FXC's optimiser refuses
        #[arg(long)]
        for_fxc: bool,
    },
    /// Run each job's bytecode beside its IR, or beside another compiler's bytecode
    Jobs {
        list: PathBuf,
        /// A folder with N.bin for line N
        #[arg(long)]
        against: Option<PathBuf>,
        /// Only these lines
        lines: Vec<usize>,
    },
    /// Run the DXIL of each job of shader model 6 beside another compiler's
    Dxil {
        list: PathBuf,
        /// A folder with N.bin for line N
        against: PathBuf,
        /// Only these lines
        lines: Vec<usize>,
        /// One set of inputs for each job, and not three
        #[arg(long)]
        quick: bool,
    },
    /// Decompile each N.bin of a folder, compile that, and compare the interfaces and values
    Decompile {
        folder: PathBuf,
        /// Only these numbers
        numbers: Vec<usize>,
        /// Take the reflection data out first
        #[arg(long)]
        strip: bool,
    },
    /// Show where each job's interface differs from that of FXC's or DXC's bytecode
    Interfaces {
        /// One of the corpus's lists, such as samples.tsv
        list: String,
        /// A folder with their N.bin for line N
        against: PathBuf,
        /// Also record their digests, for the tests
        #[arg(long)]
        record: bool,
    },
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    // A panic is a finding, and is reported with its case.
    std::panic::set_hook(Box::new(|_| {}));
    let failures = match Command::parse() {
        Command::Random { count, first_seed, failures, out, vulkan, debug } => {
            let gpu = vulkan.then(Gpu::open).transpose()?;
            let flags = CompileFlags::DEBUG | CompileFlags::SKIP_OPTIMIZATION;
            let flags = if debug { flags } else { CompileFlags::empty() };
            random(first_seed..first_seed + count, flags, gpu.as_ref(), failures, &out)?
        }
        Command::Write { count, out, first_seed, for_fxc } => {
            write(first_seed..first_seed + count, for_fxc, &out).map(|()| 0)?
        }
        Command::Jobs { list, against, lines } => job_list(&list, against.as_deref(), &lines)?,
        Command::Dxil { list, against, lines, quick } => dxil_list(
            &list,
            &against,
            &lines,
            if quick { Effort::QUICK } else { Effort::THOROUGH },
        )?,
        Command::Decompile { folder, numbers, strip } => decompile(&folder, numbers, strip)?,
        Command::Interfaces { list, against, record } => interfaces(&list, &against, record)?,
    };
    Ok(if failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn random(
    seeds: std::ops::Range<u64>,
    flags: CompileFlags,
    gpu: Option<&Gpu>,
    most_failures: usize,
    out: &Path,
) -> std::io::Result<usize> {
    let check = |case: &Case| match (case.check_with(flags)?, gpu) {
        (Reach::Bytecode, Some(gpu)) => case.check_on(gpu).map(|()| Reach::Bytecode),
        (route, _) => Ok(route),
    };
    let (mut whole, mut partial, mut failures) = (0, 0, 0);
    for seed in seeds {
        let case = Case::in_any_language(seed);
        match check(&case) {
            Ok(Reach::Bytecode) => whole += 1,
            Ok(Reach::IrOnly) => partial += 1,
            Err(_) => {
                let (small, path) = (
                    case.shrunk(|case| check(case).err()),
                    out.join(format!("{seed}.shader_test")),
                );
                fs::create_dir_all(out)?;
                fs::write(&path, small.shader_test())?;
                println!(
                    "{} ({}): {}",
                    path.display(),
                    small.dialect().profile(),
                    check(&small).err().unwrap_or_default()
                );
                failures += 1;
            }
        }
        if failures == most_failures {
            break;
        }
    }
    println!(
        "{whole} right in every form, {partial} right as IR but too large for shader model 3, {failures} wrong"
    );
    Ok(failures)
}

fn write(seeds: std::ops::Range<u64>, for_fxc: bool, out: &Path) -> std::io::Result<()> {
    fs::create_dir_all(out)?;
    let mut lists = [String::new(), String::new()];
    for seed in seeds {
        let case = Case::new(seed, for_fxc);
        if case.check() != Ok(Reach::IrOnly) {
            fs::write(out.join(format!("{seed}.shader_test")), case.shader_test())?;
            fs::write(out.join(format!("{seed}.hlsl")), case.hlsl())?;
            lists[usize::from(case.dialect().is_legacy())] +=
                &format!("{seed}.hlsl\t{}\tmain\t-\t-\n", case.dialect().profile());
        }
    }
    fs::write(out.join("sm5.tsv"), &lists[0])?;
    fs::write(out.join("sm3.tsv"), &lists[1])
}

fn job_list(list: &Path, against: Option<&Path>, lines: &[usize]) -> std::io::Result<usize> {
    let (mut same, mut passed_over, mut failures) = (0, 0, 0);
    for (line, mut job) in
        (1..).zip(jobs::read(list)?).filter(|(line, _)| lines.is_empty() || lines.contains(line))
    {
        let verdict = catch(|| {
            let Some(folder) = against else {
                return compare::with_its_ir(&mut job, Effort::THOROUGH);
            };
            let theirs = bytecode_in(folder, line).map_err(|error| error.to_string())?;
            let Ok([(source, ours)]) = <[_; 1]>::try_from(stages::shaders(&mut job)?) else {
                return Err("only a job with one shader can be compared with a file".into());
            };
            compare::with_bytecode(source, &ours, Some(&theirs), Effort::THOROUGH)
        });
        match verdict {
            Ok(Verdict::Same) => same += 1,
            Ok(Verdict::NotComparable(_)) => passed_over += 1,
            Ok(Verdict::Differs(why)) | Err(why) => {
                println!("{line} {job}: {why}");
                failures += 1;
            }
        }
    }
    println!("{same} the same, {passed_over} not comparable, {failures} wrong");
    Ok(failures)
}

fn dxil_list(
    list: &Path,
    against: &Path,
    lines: &[usize],
    effort: Effort,
) -> std::io::Result<usize> {
    let (mut same, mut passed_over, mut failures) = (0, 0, 0);
    for (line, job) in
        (1..).zip(dxil::read(list)?).filter(|it| lines.is_empty() || lines.contains(&it.0))
    {
        let theirs = bytecode_in(against, line)?;
        let (count, why) = match catch(|| compare::dxil(&job.compile()?, &theirs, effort)) {
            Ok(Verdict::Same) => (&mut same, None),
            Ok(Verdict::NotComparable(why)) => {
                (&mut passed_over, Some(format!("not comparable: {why}")))
            }
            Ok(Verdict::Differs(why)) | Err(why) => (&mut failures, Some(why)),
        };
        *count += 1;
        why.into_iter().for_each(|why| println!("{line} {job}: {why}"));
    }
    println!("{same} the same, {passed_over} not comparable, {failures} wrong");
    Ok(failures)
}

fn decompile(folder: &Path, mut numbers: Vec<usize>, strip: bool) -> std::io::Result<usize> {
    if numbers.is_empty() {
        let names = fs::read_dir(folder)?.flatten().map(|entry| entry.file_name());
        numbers.extend(
            names.filter_map(|name| name.to_str()?.strip_suffix(".bin")?.parse::<usize>().ok()),
        );
        numbers.sort_unstable();
    }
    let (mut same, mut passed_over, mut failures) = (0, 0, 0);
    for number in numbers {
        let bytecode = bytecode_in(folder, number)?;
        match catch(|| decompiled::check(&bytecode, strip, Effort::QUICK)) {
            Ok(Verdict::Same) => same += 1,
            Ok(Verdict::NotComparable(_)) => passed_over += 1,
            Ok(Verdict::Differs(why)) | Err(why) => {
                println!("{number}: {why}");
                failures += 1;
            }
        }
    }
    println!("{same} the same, {passed_over} not comparable, {failures} wrong");
    Ok(failures)
}

fn bytecode_in(folder: &Path, line: usize) -> std::io::Result<Vec<u8>> {
    let path = folder.join(format!("{line}.bin"));
    fs::read(&path).map_err(|error| std::io::Error::other(format!("{}: {error}", path.display())))
}

fn interfaces(list: &str, against: &Path, record: bool) -> Result<usize, Box<dyn Error>> {
    let corpus = ferrofx_testing::find_corpus().ok_or("run `cargo xtask corpus` first")?;
    let (mut digests, mut different) = (String::new(), 0);
    let path = jobs::corpus_list(list);
    let compiled: Vec<_> = if interface::LISTS_OF_DXC.contains(&list) {
        let jobs = dxil::read_in(&path, &corpus)?.into_iter();
        jobs.map(|job| (job.to_string(), catch(|| job.compile()))).collect()
    } else {
        let jobs = jobs::read_from(&path, &corpus)?.into_iter();
        jobs.map(|mut job| (job.to_string(), catch(|| job.compile()))).collect()
    };
    for (line, (job, ours)) in (1..).zip(compiled) {
        let theirs = interface::lines(&bytecode_in(against, line)?)?;
        digests += &format!("{}\t{job}\n", interface::digest(&theirs));
        let ours =
            ours.and_then(|ours| interface::lines(&ours)).unwrap_or_else(|error| vec![error]);
        if ours != theirs {
            let same = ours.iter().zip(&theirs).take_while(|(a, b)| a == b).count();
            let [ours, theirs] = [&ours, &theirs].map(|it| it.get(same).map_or("", String::as_str));
            println!("{line} {job}\n  theirs: {theirs}\n  ours:   {ours}");
            different += 1;
        }
    }
    println!("{different} of {} differ", digests.lines().count());
    if record {
        fs::write(interface::digests_of(list), digests)?;
    }
    Ok(if record { 0 } else { different })
}
