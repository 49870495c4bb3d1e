#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| twiceshy_fuzz::grammar(bytes));
