#![no_main]

use baselines::{keep, target};

fn run(input: ([bool; 7], &[u8])) {
    let (flags, bytes) = input;
    let mut config = httparse::ParserConfig::default();
    config
        .allow_spaces_after_header_name_in_responses(flags[0])
        .allow_multiple_spaces_in_request_line_delimiters(flags[1])
        .allow_multiple_spaces_in_response_status_delimiters(flags[2])
        .allow_obsolete_multiline_headers_in_responses(flags[3])
        .allow_space_before_first_header_name(flags[4])
        .ignore_invalid_headers_in_responses(flags[5])
        .ignore_invalid_headers_in_requests(flags[6]);
    let mut headers = [[httparse::EMPTY_HEADER; 16]; 2];
    keep(config.parse_request(&mut httparse::Request::new(&mut headers[0]), bytes)).ok();
    keep(config.parse_response(&mut httparse::Response::new(&mut headers[1]), bytes)).ok();
}

target!(run, ([bool; 7], &[u8]));
