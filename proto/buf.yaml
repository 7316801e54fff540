version: v2
lint:
  use: [STANDARD]
  # Google's API rules differ here: nested enums have short values, and calls return resources.
  except: [ENUM_VALUE_PREFIX, RPC_REQUEST_RESPONSE_UNIQUE, RPC_RESPONSE_STANDARD_NAME]
  # Its names are gRPC's to choose.
  ignore: [grpc]
