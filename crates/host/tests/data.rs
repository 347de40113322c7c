//! Arrays, records and pictures on their way into and out of a shader's resources.

use glisten_caps::Stage;
use glisten_compiler::{Compilation, FileIncluder, Input, Options};
use glisten_host::{Array, Contents, Interface, Resources, Sharing, npy};

fn interface(declarations: &str) -> Interface {
    let unit = Input {
        name: "a.comp".into(),
        text: format!("#version 450\n{declarations}\nvoid main() {{}}").into(),
    };
    let includer = FileIncluder {
        folders: Vec::new(),
    };
    let module = Compilation::default().source_to_ir(
        &[unit],
        Stage::Compute,
        &Options::default(),
        &includer,
    );
    Interface::of(&module.unwrap())
}

/// A file as NumPy writes it.
fn file(dtype: &str, is_fortran: bool, shape: &str, data: &[u8]) -> Vec<u8> {
    let order = if is_fortran { "True" } else { "False" };
    let header = format!("{{'descr': {dtype}, 'fortran_order': {order}, 'shape': {shape}, }}\n");
    [
        &b"\x93NUMPY\x01\x00"[..],
        &(header.len() as u16).to_le_bytes(),
        header.as_bytes(),
        data,
    ]
    .concat()
}

fn floats(values: &[f32]) -> Vec<u8> {
    values
        .iter()
        .flat_map(|value| value.to_le_bytes())
        .collect()
}

/// The bytes of the buffer `B` with these members, once a file is bound to it.
fn bound(members: &str, file: Vec<u8>) -> Result<Vec<u8>, String> {
    let interface = interface(&format!(
        "struct P {{ vec3 at; uint id; }}; layout(binding = 0) buffer B {{ {members} }};"
    ));
    let mut resources = Resources::new(&interface);
    resources.bind("B", npy::read(file)?)?;
    Ok(resources.bytes("B")?.to_vec())
}

#[test]
fn a_lent_array_is_the_buffer_only_where_the_layouts_agree() {
    let agrees = Sharing::WhereLayoutsAgree;
    let cases = [
        ("vec2 values[];", "(3, 2)", agrees, true),
        ("vec2 values[];", "(3, 2)", Sharing::Never, false),
        ("vec3 values[];", "(2, 3)", agrees, false),
        ("float values[8];", "(6,)", agrees, false),
        ("float first; float values[];", "(6,)", agrees, false),
    ];
    for (members, shape, sharing, is_shared) in cases {
        let interface = interface(&format!("layout(binding = 0) buffer B {{ {members} }};"));
        let mut resources = Resources::new(&interface);
        let form = npy::form(&file("'<f4'", false, shape, &[])).unwrap();
        let given = floats(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
        let memory = resources.device().adopt(given.clone());
        let loan = resources.lend("values", &form, memory.clone(), sharing);
        let start = resources.bytes("B").unwrap().as_ptr();
        assert_eq!(start == memory.start(), is_shared, "{members}");
        assert_eq!(resources.array("values").unwrap().bytes[..24], given);
        assert_eq!(resources.changes(loan.unwrap()), Ok(None), "{members}");
    }
}

#[test]
fn rows_become_padded_elements_in_either_order() {
    let padded = floats(&[1.0, 2.0, 3.0, 0.0, 4.0, 5.0, 6.0, 0.0]);
    let by_rows = file(
        "'<f4'",
        false,
        "(2, 3)",
        &floats(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]),
    );
    let by_columns = file(
        "'<f4'",
        true,
        "(2, 3)",
        &floats(&[1.0, 4.0, 2.0, 5.0, 3.0, 6.0]),
    );
    assert_eq!(bound("vec3 v[];", by_rows).unwrap(), padded);
    assert_eq!(bound("vec3 v[];", by_columns).unwrap(), padded);
    assert_eq!(
        bound("vec3 v[];", file("'<f4'", false, "(2, 4)", &padded)).unwrap(),
        padded
    );
}

#[test]
fn an_array_that_would_be_scrambled_is_refused() {
    let twelve = floats(&[1.0; 12]);
    for (members, dtype, shape, cause) in [
        ("vec3 v[];", "'<f4'", "(3, 4)", "the shape [3, 4]"),
        ("vec4 v[];", "'<f4'", "(4, 3)", "the shape [4, 3]"),
        ("uint v[];", "'|u1'", "(48,)", "astype"),
        ("float v[];", "'<f8'", "(6,)", "float64"),
        ("P v[];", "'<f4'", "(4, 3)", "structured array"),
        ("float v[];", "'<f4'", "(13,)", "shorter than its header"),
    ] {
        let error = bound(members, file(dtype, false, shape, &twelve)).unwrap_err();
        assert!(
            error.contains(cause),
            "{members} from {dtype} {shape}: {error}"
        );
    }
}

#[test]
fn fields_find_their_members_by_name_and_come_back() {
    let record = [&7u32.to_be_bytes()[..], &floats(&[1.0, 2.0, 3.0])].concat();
    let given = file(
        "[('id', '>u4'), ('at', '<f4', (3,))]",
        false,
        "(1,)",
        &record,
    );
    let interface =
        interface("struct P { vec3 at; uint id; }; layout(binding = 0) buffer B { P v[]; };");
    let mut resources = Resources::new(&interface);
    resources.bind("B", npy::read(given).unwrap()).unwrap();
    let element = [&floats(&[1.0, 2.0, 3.0])[..], &7u32.to_le_bytes()].concat();
    assert_eq!(*resources.bytes("B").unwrap(), element);
    assert!(resources.npy("B").unwrap().ends_with(&record));

    let wrong = file(
        "[('id', '<f4'), ('at', '<f4', (3,))]",
        false,
        "(1,)",
        &record,
    );
    assert!(bound("P v[];", wrong).unwrap_err().contains("id: float32"));
}

#[test]
fn a_level_of_odd_length_averages_every_texel() {
    let interface = interface("layout(binding = 0) uniform sampler2D t;");
    let mut resources = Resources::new(&interface);
    resources
        .describe_image("t", "r32f,levels=all".parse().unwrap())
        .unwrap();
    let texels = [5.0, 0.0, 10.0, 0.0, 20.0];
    let contents = npy::read(file("'<f4'", false, "(1, 5)", &floats(&texels)));
    resources.bind("t", contents.unwrap()).unwrap();
    assert_eq!(
        resources.bytes("t").unwrap()[20..],
        floats(&[4.0, 10.0, 7.0])
    );
}

#[test]
fn a_picture_keeps_sixteen_bits() {
    let interface = interface("layout(binding = 0, rgba16) uniform image2D i;");
    let mut resources = Resources::new(&interface);
    let pixel: Vec<u8> = [1u16, 258, 40_000, 65_535]
        .iter()
        .flat_map(|value| value.to_le_bytes())
        .collect();
    resources
        .bind(
            "i",
            npy::read(file("'<u2'", false, "(1, 1, 4)", &pixel)).unwrap(),
        )
        .unwrap();
    let picture = Array::from_png(&resources.png("i").unwrap()).unwrap();
    let mut again = Resources::new(&interface);
    again.bind("i", Contents::Picture(picture)).unwrap();
    assert_eq!(*again.bytes("i").unwrap(), pixel);
}

#[test]
fn texels_that_an_image_would_lose_are_refused() {
    let wide: Vec<u8> = [10i64, 100, 200, 255]
        .iter()
        .flat_map(|value| value.to_le_bytes())
        .collect();
    for (format, dtype, data, cause) in [
        ("rgba8", "'<i8'", wide, "holds 0 to 1, not 10"),
        ("r32f", "'<f4'", floats(&[0.0; 4]), "has 4 channels"),
    ] {
        let interface = interface(&format!("layout(binding = 0, {format}) uniform image2D i;"));
        let contents = npy::read(file(dtype, false, "(1, 1, 4)", &data)).unwrap();
        let error = Resources::new(&interface).bind("i", contents).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_buffer_keeps_sixteen_bits_or_refuses_them() {
    let picture = Array {
        scalar: glisten_ir::Scalar::U16,
        shape: vec![1, 1, 4],
        bytes: [100u16, 1000, 40_000, 65_535]
            .iter()
            .flat_map(|value| value.to_le_bytes())
            .collect(),
    };
    let interface = interface(
        "layout(binding = 0) buffer F { vec4 f[]; }; layout(binding = 1) buffer U { uint u[]; };",
    );
    let mut resources = Resources::new(&interface);
    resources
        .bind("f", Contents::Picture(picture.clone()))
        .unwrap();
    assert_eq!(
        Array::from_png(&resources.png("f").unwrap()).unwrap().bytes,
        picture.bytes
    );
    assert!(
        resources
            .bind("u", Contents::Picture(picture))
            .unwrap_err()
            .contains("16 bits")
    );
}

#[test]
fn a_number_must_be_in_the_range_of_its_type() {
    let interface = interface("layout(push_constant) uniform P { uint u; int i; };");
    let mut resources = Resources::new(&interface);
    for (name, value, fits) in [
        ("u", "-1", false),
        ("u", "4294967295", true),
        ("i", "3000000000", false),
        ("i", "-2147483648", true),
        ("i", "0xffffffff", true),
    ] {
        assert_eq!(resources.set(name, value).is_ok(), fits, "{name}={value}");
    }
}
