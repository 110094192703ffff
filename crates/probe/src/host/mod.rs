//! Runs the LLVM IR that we write for AMD's GPUs on this processor, to check its values.
//!
//! Each GPU intrinsic is given a body that calls back into [`intrinsics`]. Each thread of a group
//! is a thread here, and the groups run one after another.
#![allow(unsafe_code, reason = "it loads and calls compiled code")]

mod intrinsics;

use std::cell::RefCell;
use std::ffi::{CStr, c_char};
use std::fmt::Write;
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, Barrier, Mutex};

use ferrofx::amdgpu::Module;

use crate::Result;
use crate::device::{Extent, ResourceDesc};

/// An argument, a result or a descriptor.
type RawValue = [u32; 8];
type Callback = extern "C" fn(*const c_char, *const RawValue, usize, *mut RawValue);
type Main = extern "C" fn(*const RawValue, u32, u32, u32, u32, u32, u32);

/// What the threads of a dispatch share. A descriptor's first word is an index into `memory`.
struct ThreadGroup {
    memory: Mutex<Vec<ResourceDesc>>,
    barrier: Barrier,
    /// A word for each thread to show its neighbours.
    shown: Mutex<Vec<u32>>,
    /// An intrinsic that has no stand-in.
    missing: Mutex<Option<String>>,
}

thread_local! {
    /// This thread's group, and its place in it.
    static THREAD: RefCell<Option<(Arc<ThreadGroup>, usize)>> = const { RefCell::new(None) };
}

extern "C" fn callback(
    name: *const c_char,
    args: *const RawValue,
    count: usize,
    result: *mut RawValue,
) {
    // SAFETY: the bodies that `stand_in` writes pass a string and `count` slots.
    let (name, args) = unsafe {
        (CStr::from_ptr(name).to_string_lossy(), std::slice::from_raw_parts(args, count))
    };
    let (group, thread) = THREAD.with_borrow(Clone::clone).expect("only `dispatch` runs shaders");
    let words = intrinsics::call(&group, thread, &name, args).unwrap_or_else(|| {
        *group.missing.lock().unwrap() = Some(name.into_owned());
        [0; 4]
    });
    // SAFETY: those bodies pass one more slot for the result.
    unsafe { *result = std::array::from_fn(|at| words.get(at).copied().unwrap_or(0)) };
}

/// Runs a compute shader. `memory` has the resource of each entry of its table, and is given back.
pub fn dispatch(
    module: &Module,
    mut memory: Vec<ResourceDesc>,
    groups: [u32; 3],
) -> Result<Vec<ResourceDesc>> {
    if module.table.iter().any(|entry| entry.is_array) {
        return Err("the host has no stand-in for arrays of descriptors".into());
    }
    let table = Vec::from_iter((0..memory.len()).map(|index| descriptor(&mut memory, index)));
    let folder = tempfile::tempdir().map_err(|error| error.to_string())?;
    let library =
        load(&for_host(&module.text), folder.path()).map_err(|error| error.to_string())?;
    // SAFETY: the module defines both, with these types, and no thread runs it yet.
    let main = unsafe {
        **library.get::<*mut Callback>(b"callback").map_err(|error| error.to_string())? = callback;
        *library.get::<Main>(b"shader").map_err(|error| error.to_string())?
    };
    let threads = module.thread_group.iter().product::<u32>() as usize;
    let (barrier, shown) = (Barrier::new(threads), Mutex::new(vec![0; threads]));
    let group = Arc::new(ThreadGroup {
        memory: Mutex::new(memory),
        barrier,
        shown,
        missing: Mutex::default(),
    });
    std::thread::scope(|scope| {
        for (thread, [x, y, z]) in every_id(module.thread_group).enumerate() {
            let (group, table) = (group.clone(), &table);
            scope.spawn(move || {
                THREAD.set(Some((group.clone(), thread)));
                for [group_x, group_y, group_z] in every_id(groups) {
                    main(table.as_ptr(), group_x, group_y, group_z, x, y, z);
                    group.barrier.wait();
                }
            });
        }
    });
    if let Some(name) = group.missing.lock().unwrap().take() {
        return Err(format!("the host has no stand-in for {name}"));
    }
    let mut memory = group.memory.lock().unwrap();
    Ok(memory.drain(..table.len()).collect())
}

fn every_id([width, height, depth]: [u32; 3]) -> impl Iterator<Item = [u32; 3]> {
    (0..width * height * depth)
        .map(move |at| [at % width, at / width % height, at / width / height])
}

/// The memory's index, a buffer's length where the hardware has it, and then a counter.
fn descriptor(memory: &mut Vec<ResourceDesc>, index: usize) -> RawValue {
    let resource = &memory[index];
    let length = match resource.extent {
        Extent::Buffer(texels) if resource.is_raw => 4 * texels,
        Extent::Buffer(texels) => texels,
        Extent::Image { .. } => 0,
    };
    let counter = if resource.is_counter { index } else { memory.len() };
    memory.push(ResourceDesc { data: vec![0], ..ResourceDesc::new(resource.usage) });
    [index as u32, 0, length, 0, counter as u32, 0, 4, 0]
}

/// The same module without the GPU's conventions, and with a body for each of its intrinsics.
fn for_host(text: &str) -> String {
    let gone = [
        "amdgpu_cs ",
        " inreg",
        ", addrspace(5)",
        " addrspace(3)",
        " addrspace(4)",
        " addrspace(5)",
    ];
    let text = gone.iter().fold(text.to_owned(), |text, gone| text.replace(gone, ""));
    let text = text.replace("@llvm.amdgcn.", "@amdgcn.").replace("@main(", "@shader(");
    let lines = text.lines().filter(|line| !line.starts_with("target triple"));
    let lines = lines.map(|line| stand_in(line).unwrap_or_else(|| format!("{line}\n")));
    lines.chain(["@callback = global ptr null\n".to_owned()]).collect()
}

fn stand_in(declaration: &str) -> Option<String> {
    let (result, rest) = declaration.strip_prefix("declare ")?.split_once(" @amdgcn.")?;
    let (name, types) = rest.strip_suffix(')')?.split_once('(')?;
    let args = Vec::from_iter(
        types.split_terminator(", ").enumerate().map(|(at, ty)| format!("{ty} %a{at}")),
    );
    let (count, length) = (args.len(), name.len() + 1);
    let mut text = format!("@name.{name} = private constant [{length} x i8] c\"{name}\\00\"\n");
    writeln!(text, "define private {result} @amdgcn.{name}({}) {{", args.join(", ")).ok()?;
    writeln!(text, "%out = alloca <8 x i32>\n%args = alloca [{count} x <8 x i32>]").ok()?;
    for (at, arg) in args.iter().enumerate() {
        writeln!(text, "%p{at} = getelementptr <8 x i32>, ptr %args, i32 {at}").ok()?;
        writeln!(text, "store <8 x i32> zeroinitializer, ptr %p{at}\nstore {arg}, ptr %p{at}")
            .ok()?;
    }
    writeln!(text, "%f = load ptr, ptr @callback").ok()?;
    writeln!(text, "call void %f(ptr @name.{name}, ptr %args, i64 {count}, ptr %out)").ok()?;
    match result {
        "void" => writeln!(text, "ret void\n}}").ok()?,
        _ => writeln!(text, "%r = load {result}, ptr %out\nret {result} %r\n}}").ok()?,
    }
    Some(text)
}

fn load(
    text: &str,
    folder: &Path,
) -> std::result::Result<libloading::Library, Box<dyn std::error::Error>> {
    std::fs::write(folder.join("shader.ll"), text)?;
    let steps = [
        "llc-19 -O1 -relocation-model=pic -filetype=obj shader.ll -o shader.o".split(' '),
        "cc -shared shader.o -o shader.so -lm".split(' '),
    ];
    for mut words in steps {
        let program = words.next().unwrap_or_default();
        let output = Command::new(program).args(words).current_dir(folder).output();
        let output = output.map_err(|error| format!("cannot run {program}: {error}"))?;
        if !output.status.success() {
            return Err(format!("{program}: {}", String::from_utf8_lossy(&output.stderr)).into());
        }
    }
    // SAFETY: we have just built it, and it has no initialisers.
    Ok(unsafe { libloading::Library::new(folder.join("shader.so")) }?)
}
