//! Compiles the folder of shaders into `OUT_DIR`.

fn main() -> Result<(), glisten::Error> {
    glisten::build_folder("shaders", &glisten::Options::default()).map(drop)
}
