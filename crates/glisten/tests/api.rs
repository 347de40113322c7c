//! What the examples in the docs do not show.

use std::time::Duration;

use glisten::*;

fn compute(body: &str) -> Source {
    Source::new(
        "test.comp",
        &format!("#version 450\n#extension GL_EXT_debug_printf : enable\n{body}"),
    )
}

#[test]
fn every_type_can_be_shared_between_threads() {
    fn is_shared<T: Send + Sync>() {}
    is_shared::<(
        Source,
        Options,
        Error,
        Output<String>,
        Reflection,
        Kernel,
        Bindings,
        Value,
        Picture,
        Scene,
        Log,
    )>();
}

#[test]
fn errors_say_whose_fault_it_is() {
    let options = Options::default();
    let kind = |error: Error| error.kind;
    assert_eq!(
        Source::read("no/such.frag").map(drop).map_err(kind),
        Err(ErrorKind::Io)
    );
    assert_eq!(
        compile(&Source::new("a.glsl", ""), &options)
            .map(drop)
            .map_err(kind),
        Err(ErrorKind::Usage)
    );
    assert_eq!(
        compile(&compute("void main() { x; }"), &options)
            .map(drop)
            .map_err(kind),
        Err(ErrorKind::Shader)
    );
    assert_eq!(
        check(&compute("void main() {}"), "vulkan9", &options).map_err(kind),
        Err(ErrorKind::Usage)
    );
    assert_eq!(
        reflect(&Source::from_spirv("a", &[1, 2]), &options)
            .map(drop)
            .map_err(kind),
        Err(ErrorKind::Shader)
    );
    let kernel = Kernel::new(
        &compute("layout(binding = 0) buffer B { int n; }; void main() { n = 1; }"),
        &options,
    )
    .unwrap();
    assert_eq!(
        kernel
            .dispatch([1; 3], Bindings::new())
            .map(drop)
            .map_err(kind),
        Err(ErrorKind::Usage)
    );
}

#[test]
fn an_error_in_an_include_has_its_chain() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(
        folder.path().join("a.frag"),
        "#version 450\r\n#include \"b.glsl\"\r\nvoid main() {}",
    )
    .unwrap();
    std::fs::write(folder.path().join("b.glsl"), "\n\nint x = y;").unwrap();
    let error = compile(
        &Source::read(folder.path().join("a.frag")).unwrap(),
        &Options::default(),
    )
    .unwrap_err();
    let places = [&error.diagnostics[0], &error.diagnostics[0].notes[0]]
        .map(|each| each.location.clone().unwrap());
    assert_eq!(
        places.map(|at| (at.file[at.file.len() - 6..].to_owned(), at.line)),
        [("b.glsl".into(), 3), ("a.frag".into(), 2)]
    );
}

#[test]
fn deep_nesting_needs_no_stack_from_the_caller() {
    let source = compute(&format!(
        "int f(int x) {{ return {}x{}; }}",
        "-(".repeat(900),
        ")".repeat(900)
    ));
    let work = move || {
        call(&source, "f(7)", Bindings::new(), &Options::default())
            .unwrap()
            .scalars
    };
    assert_eq!(
        std::thread::Builder::new()
            .stack_size(128 << 10)
            .spawn(work)
            .unwrap()
            .join()
            .unwrap(),
        [7.0]
    );
}

#[test]
fn every_output_takes_the_deepest_shaders_on_a_small_stack() {
    let nested = |open: &str, close: &str, depth| {
        let body = format!("{}x++;{}", open.repeat(depth), close.repeat(depth));
        compute(&format!(
            "layout(binding = 0) buffer B {{ uint x; }};\nvoid main() {{ {body} }}"
        ))
    };
    let work = move || {
        let source = nested("if (x > 0) {", "}", 1000);
        let mut options = Options::default();
        let mut x = [1u32];
        options.optimize = true;
        compile(&source, &options).unwrap();
        check(&source, "vulkan1.1", &options).unwrap();
        for language in [
            Language::Glsl,
            Language::Hlsl,
            Language::Msl,
            Language::Wgsl,
        ] {
            translate(&source, language, &options).unwrap();
        }
        Kernel::new(&source, &options)
            .unwrap()
            .dispatch([1; 3], Bindings::new().buffer("B", &mut x))
            .unwrap();
        assert_eq!(x, [2]);
        compile(&nested("{", "}", 5000), &options)
            .unwrap_err()
            .to_string()
    };
    let error = std::thread::Builder::new()
        .stack_size(128 << 10)
        .spawn(work)
        .unwrap()
        .join()
        .unwrap();
    assert!(error.contains("too many levels of nesting"), "{error}");
}

#[test]
fn one_kernel_serves_threads_with_their_own_constants() {
    let source = compute(
        "layout(constant_id = 3) const int STEP = 1;
        layout(binding = 0) buffer Part { int n; } parts[2];
        void main() { parts[0].n += STEP; parts[1].n -= STEP; debugPrintfEXT(\"step %d\", STEP); }",
    );
    let words = compile(&source, &Options::default()).unwrap().code;
    let kernel =
        &Kernel::new(&Source::from_spirv("test.spv", &words), &Options::default()).unwrap();
    std::thread::scope(|scope| {
        for step in [1, 5, 5, 9] {
            scope.spawn(move || {
                let mut a = [10];
                let mut b = [20];
                let bindings = Bindings::new()
                    .buffer("parts[0]", &mut a)
                    .buffer("parts", &mut b)
                    .specialize("STEP", step);
                assert_eq!(
                    kernel.dispatch([1; 3], bindings).unwrap().printed,
                    format!("step {step}\n")
                );
                assert_eq!((a, b), ([10 + step], [20 - step]));
            });
        }
    });
}

#[test]
fn every_worker_of_a_pool_can_dispatch_at_once() {
    let source =
        compute("layout(binding = 0) buffer B { int n; }; void main() { atomicAdd(n, 1); }");
    let kernel = Kernel::new(&source, &Options::default()).unwrap();
    let counts = rayon::broadcast(|_| {
        let mut count = [0];
        kernel
            .dispatch([64, 1, 1], Bindings::new().buffer("B", &mut count))
            .unwrap();
        count[0]
    });
    assert_eq!(counts, vec![64; rayon::current_num_threads()]);
}

#[test]
fn slices_that_would_be_misread_are_refused() {
    let source = compute(
        "layout(binding = 0) buffer B { float first; float rest[]; }; void main() { first++; }",
    );
    let kernel = Kernel::new(&source, &Options::default()).unwrap();
    for (bindings, cause) in [
        (Bindings::new().input("B", &[1.0]), "float64"),
        (Bindings::new().input("B", &[1]), "int32"),
        (
            Bindings::new().input("rest", &[1.0f32]),
            "does not start its block",
        ),
    ] {
        let error = kernel.dispatch([1; 3], bindings).unwrap_err();
        assert!(
            error.kind == ErrorKind::Usage && error.to_string().contains(cause),
            "{error}"
        );
    }
}

#[test]
fn a_run_keeps_its_warnings_and_a_failed_one_its_printing() {
    let source = compute(
        "layout(binding = 0) buffer B { int n; }; void main() { int unset; debugPrintfEXT(\"here\"); n = unset; }",
    );
    let run = |options: &Options| {
        Kernel::new(&source, options)?.dispatch([1; 3], Bindings::new().input("B", &[0]))
    };
    let mut options = Options::default();
    options.lints = true;
    assert_eq!(
        run(&options).unwrap().warnings[0].lint,
        Some("uninitialized")
    );
    options.sanitize = true;
    assert_eq!(run(&options).unwrap_err().printed, "here\n");
}

#[test]
fn the_sanitizer_and_the_timeout_fail_a_dispatch() {
    let mut options = Options::default();
    options.sanitize = true;
    options.timeout = Some(Duration::from_millis(500));
    let source = compute(
        "layout(binding = 0) buffer B { int n[]; };\nvoid main() { while (n[0] == 0) {} n[0] = 2; n[4] = 1; }",
    );
    let kernel = Kernel::new(&source, &options).unwrap();
    let mut data = [1];
    let error = kernel
        .dispatch([1; 3], Bindings::new().buffer("B", &mut data))
        .unwrap_err();
    assert_eq!(
        (error.diagnostics[0].location.as_ref().unwrap().line, data),
        (4, [1])
    );
    assert!(
        kernel
            .dispatch([1; 3], Bindings::new().input("B", &[0]))
            .unwrap_err()
            .to_string()
            .contains("did not finish")
    );
}

#[test]
fn pictures_go_in_and_come_out() {
    let source = compute(
        "layout(binding = 0) uniform sampler2D from; layout(binding = 1, rgba8) uniform image2D to;
        void main() { ivec2 at = ivec2(gl_GlobalInvocationID); imageStore(to, at, texelFetch(from, at, 0).bgra); }",
    );
    let from = Picture::from_png(
        &Picture::from_fn(2, 3, |x, y| [x as u8, y as u8, 7, 255])
            .to_png()
            .unwrap(),
    )
    .unwrap();
    let mut to = Picture::from_fn(2, 3, |_, _| [0; 4]);
    let bindings = Bindings::new().texture("from", &from).image("to", &mut to);
    Kernel::new(&source, &Options::default())
        .unwrap()
        .dispatch([2, 3, 1], bindings)
        .unwrap();
    assert_eq!(
        to,
        Picture::from_fn(2, 3, |x, y| [7, y as u8, x as u8, 255])
    );
}

#[test]
fn a_value_has_scalars_of_mixed_types() {
    let source = Source::new("lib.glsl", "struct Hit { bool found; vec2 at; int id; };");
    let value = call(
        &source,
        "Hit(true, vec2(0.5, 1), -3)",
        Bindings::new(),
        &Options::default(),
    )
    .unwrap();
    assert_eq!(
        (value.to_string(), value.scalars),
        (
            "{ found = true, at = (0.5, 1.0), id = -3 }".into(),
            vec![1.0, 0.5, 1.0, -3.0]
        )
    );
}
