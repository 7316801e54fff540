#ifndef ELCANO_BASE_DIGEST_H_
#define ELCANO_BASE_DIGEST_H_

#include <cstddef>
#include <string>
#include <string_view>

namespace elcano {

// SHA-256, in lower-case hexadecimal.
std::string Digest(std::string_view content);

// Whether Digest could have returned it, which also makes it a safe file name.
bool IsDigest(std::string_view text);

// The digest of a sequence of parts. Different sequences differ, however the parts are cut.
class DigestBuilder {
 public:
  DigestBuilder& Add(std::string_view part);
  std::string Finish() const { return Digest(parts_); }

 private:
  std::string parts_;
};

// Unguessable bytes, in hexadecimal.
std::string RandomHex(size_t bytes);

// Compares in a time that does not reveal where the two differ.
bool SecretsEqual(std::string_view a, std::string_view b);

}  // namespace elcano

#endif  // ELCANO_BASE_DIGEST_H_
