# The experiment builds its own C++, with the LLVM that it installs. tidy.sh lints that code.
cc_test(
    name = "inline_size_test",
    size = "large",
    srcs = ["inline_size_test.cc"],
    data = glob([
        "harness/**",
        "inline_size/**",
    ]),
    # What the experiment's set-up needs to find micromamba and to reach conda-forge.
    env_inherit = [
        "ALL_PROXY",
        "CONDA_SSL_VERIFY",
        "CURL_CA_BUNDLE",
        "HTTPS_PROXY",
        "HTTP_PROXY",
        "MAMBA_SSL_VERIFY",
        "NO_PROXY",
        "PATH",
        "REQUESTS_CA_BUNDLE",
        "SSL_CERT_DIR",
        "SSL_CERT_FILE",
        "all_proxy",
        "http_proxy",
        "https_proxy",
        "no_proxy",
    ],
    tags = [
        "no-sandbox",
        "no-sanitizer",
        "requires-network",
    ],
    deps = ["//tests:fixture"],
)
