//! Runs the code of each back end under each convention of x86-64, whichever this system has.

use std::arch::asm;

use crate::*;

/// More vectors than there are registers, and more than a page of them.
const VECTORS: u32 = 320;
const TASKS: u32 = 3;

/// It has room for [`VECTORS`] of any back end.
#[repr(C, align(64))]
struct Context {
    words: [u32; 16 * VECTORS as usize],
    host_function: usize,
    /// The sum of the integers that the host was given.
    total: u64,
    /// The host's stack pointers, joined by OR.
    stack_pointers: u64,
}

#[repr(C, align(64))]
struct Line([u8; 64]);

/// Makes a host's function that changes all that its convention lets it, after it has noted its arguments.
macro_rules! host_function {
    ($name:ident, $abi:literal, $integer:literal, $pointer:literal, $($more:literal),*) => {
        #[unsafe(naked)]
        unsafe extern $abi fn $name() {
            std::arch::naked_asm!(
                concat!("add [", $pointer, "], ", $integer),
                "lea rax, [rsp + 8]",
                concat!("or [", $pointer, " + 8], rax"),
                $($more,)*
                ".irp name, rax, rcx, rdx, r8, r9, r10, r11",
                r"mov \name, -1",
                ".endr",
                ".irp n, 0, 1, 2, 3, 4, 5",
                r"pcmpeqd xmm\n, xmm\n",
                ".endr",
                "ret",
            )
        }
    };
}

host_function!(
    system_v_host,
    "sysv64",
    "rdi",
    "rsi",
    "mov rsi, -1",
    "mov rdi, -1",
    ".irp n, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15",
    r"pcmpeqd xmm\n, xmm\n",
    ".endr"
);

// The 32 bytes above the return address are the callee's.
host_function!(
    windows_host,
    "win64",
    "rcx",
    "rdx",
    ".irp offset, 8, 16, 24, 32",
    r"mov qword ptr [rsp + \offset], -1",
    ".endr"
);

/// Adds 1 to each vector, and gives the host `integer` while all of them are live.
fn add_around_call(b: &mut Builder, isa: Isa, integer: u64) {
    let context = b.context();
    let address = |index: u32| Address::at(context, 4 * isa.lanes() * index);
    let mut sums = Vec::new();
    for index in 0..VECTORS {
        let vector = b.load(Access::Vector, address(index));
        sums.push(b.binary_with(VectorOp::Add, vector, 1));
    }
    let place = std::mem::offset_of!(Context, host_function) as u32;
    let function = b.load(Access::Int(Width::W64), Address::at(context, place));
    let total = std::mem::offset_of!(Context, total) as u64;
    let total = b.scalar_with(IntOp::Add, Width::W64, context, total);
    let integer = b.int(integer);
    b.call_host(function, integer, total);
    for (index, sum) in (0..).zip(sums) {
        b.store(Access::Vector, sum, address(index));
    }
}

/// Each task calls the host from the entry, suspends, and calls it from another function.
fn program(isa: Isa) -> Program {
    let mut entry = Builder::new(isa);
    add_around_call(&mut entry, isa, 1);
    entry.suspend();
    entry.call(1);
    entry.ret();
    let mut inner = Builder::new(isa);
    add_around_call(&mut inner, isa, 100);
    inner.ret();
    Program {
        functions: vec![entry.finish(), inner.finish()],
        tasks: TASKS,
        frame_bytes: FRAME_RESERVED,
    }
}

/// The registers that Windows has a callee preserve.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
struct Registers {
    /// rbx, rbp and r12 to r15, which System V preserves too.
    common: [u64; 6],
    rsi_and_rdi: [u64; 2],
    vectors: [[u64; 2]; 10],
}

/// Calls the code with `registers` loaded, and stores them again afterwards.
fn call(
    code: &Executable,
    convention: Convention,
    arguments: [*mut u8; 2],
    registers: &mut Registers,
) {
    // SAFETY: the arguments are what the code needs. The block puts back the stack pointer, rbx and rbp, and declares
    // the other registers that it or the code changes.
    unsafe {
        asm!(
            "push rbx",
            "push rbp",
            "push r8",
            "sub rsp, 40",
            "mov rbx, [r8 + 0]",
            "mov rbp, [r8 + 8]",
            "mov r12, [r8 + 16]",
            "mov r13, [r8 + 24]",
            "mov r14, [r8 + 32]",
            "mov r15, [r8 + 40]",
            "mov rsi, [r8 + 48]",
            "mov rdi, [r8 + 56]",
            ".irp n, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15",
            r"movups xmm\n, [r8 + 16 * \n - 32]",
            ".endr",
            "test r9, r9",
            "jz 2f",
            "mov rdi, rcx",
            "mov rsi, rdx",
            "xor ecx, ecx",
            "xor edx, edx",
            "2:",
            "call rax",
            "add rsp, 40",
            "pop r8",
            "mov [r8 + 0], rbx",
            "mov [r8 + 8], rbp",
            "mov [r8 + 16], r12",
            "mov [r8 + 24], r13",
            "mov [r8 + 32], r14",
            "mov [r8 + 40], r15",
            "mov [r8 + 48], rsi",
            "mov [r8 + 56], rdi",
            ".irp n, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15",
            r"movups [r8 + 16 * \n - 32], xmm\n",
            ".endr",
            "pop rbp",
            "pop rbx",
            in("rax") code.code().as_ptr(),
            in("rcx") arguments[0],
            in("rdx") arguments[1],
            in("r8") registers,
            in("r9") u64::from(convention == Convention::SystemV),
            out("r12") _, out("r13") _, out("r14") _, out("r15") _,
            clobber_abi("sysv64"),
        );
    }
}

fn check(isa: Isa, convention: Convention, cache: &CodeCache) {
    let code = compile_for(program(isa), isa, convention, Some(cache)).unwrap();
    let mut context = Context {
        words: std::array::from_fn(|index| index as u32),
        host_function: match convention {
            Convention::SystemV => (system_v_host as *const ()).expose_provenance(),
            Convention::Windows => (windows_host as *const ()).expose_provenance(),
        },
        total: 0,
        stack_pointers: 0,
    };
    let lines = TASKS * code.frame_bytes() / ALIGN;
    let mut frames: Vec<Line> = (0..lines).map(|_| Line([0; _])).collect();
    let before = Registers {
        common: [11, 12, 13, 14, 15, 16],
        rsi_and_rdi: [17, 18],
        vectors: std::array::from_fn(|index| [20 + index as u64, 40 + index as u64]),
    };
    let mut after = before;
    let arguments = [(&raw mut context).cast(), frames.as_mut_ptr().cast()];
    call(&code, convention, arguments, &mut after);

    let case = format!("{isa:?} under {convention:?}");
    let used = &context.words[..(VECTORS * isa.lanes()) as usize];
    assert!(
        used.iter().copied().eq((2 * TASKS..).take(used.len())),
        "{case}"
    );
    assert_eq!(context.total, 101 * u64::from(TASKS), "{case}");
    assert_eq!(context.stack_pointers % 16, 0, "{case}");
    match convention {
        Convention::SystemV => assert_eq!(after.common, before.common, "{case}"),
        Convention::Windows => assert_eq!(after, before, "{case}"),
    }
}

/// They share a cache, as a pipeline cache may go from one system to another.
#[test]
fn calls_in_and_out_follow_either_convention() {
    let cache = CodeCache::default();
    let all = [Isa::Portable, Isa::Avx2, Isa::Avx512, Isa::Avx512Narrow];
    for isa in all.into_iter().filter(|isa| isa.is_supported()) {
        check(isa, Convention::SystemV, &cache);
        check(isa, Convention::Windows, &cache);
    }
}
