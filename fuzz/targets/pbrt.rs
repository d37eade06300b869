#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    apexray_fuzz::load_with_side_file("model.pbrt", "side", bytes);
});
