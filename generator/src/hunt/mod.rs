pub mod cargo_fuzz;
