// The parts of Spark Connect's messages that Silt uses. Only the numbers and wire types matter.
import protobuf from 'protobufjs';

const { root } = protobuf.parse(
  `
  syntax = "proto3";
  message Empty {}
  message User { string id = 1; }
  message Sql { string query = 1; }
  message LocalRelation { bytes data = 1; }
  message Relation { Sql sql = 10; LocalRelation localRelation = 11; }
  message SqlCommand { Relation input = 6; }
  message Command { SqlCommand sqlCommand = 5; }
  message Plan { Relation root = 1; Command command = 2; }

  message DataType {
    message Decimal { int32 scale = 1; int32 precision = 2; }
    message Interval { optional int32 from = 1; optional int32 to = 2; }
    message Array { DataType element = 1; }
    message Map { DataType key = 1; DataType value = 2; }
    message Field { string name = 1; DataType type = 2; }
    message Struct { repeated Field fields = 1; }
    oneof kind {
      Empty void = 1; Empty binary = 2; Empty boolean = 3; Empty byte = 4; Empty short = 5;
      Empty integer = 6; Empty long = 7; Empty float = 8; Empty double = 9; Decimal decimal = 10;
      Empty string = 11; Empty char = 12; Empty varchar = 13; Empty date = 14; Empty timestamp = 15;
      Empty timestamp_ntz = 16; Empty calendarInterval = 17; Interval yearMonthInterval = 18;
      Interval dayTimeInterval = 19; Array array = 20; Struct struct = 21; Map map = 22; Empty variant = 25;
    }
  }

  message AnalyzePlanRequest {
    message Schema { Plan plan = 1; }
    string sessionId = 1; User user = 2; string clientType = 3; Schema schema = 4; optional string serverSessionId = 17;
  }
  message AnalyzePlanResponse {
    message Schema { DataType type = 1; }
    Schema schema = 2;
  }

  message ExecutePlanRequest {
    string sessionId = 1; User user = 2; Plan plan = 3; string clientType = 4; string operationId = 6; optional string serverSessionId = 8;
  }
  message ExecutePlanResponse {
    message Batch { bytes data = 2; }
    message CommandResult { Relation relation = 1; }
    message Stage { int64 tasks = 2; int64 completedTasks = 3; }
    message Progress { repeated Stage stages = 1; }
    Batch batch = 2; CommandResult commandResult = 5; Progress progress = 18;
  }

  message Setting { string key = 1; optional string value = 2; }
  message ConfigRequest {
    message Settings { repeated Setting pairs = 1; }
    message Keys { repeated string keys = 1; }
    message Operation { Settings set = 1; Keys get = 4; Keys unset = 6; }
    string sessionId = 1; User user = 2; Operation operation = 3; string clientType = 4;
  }
  message ConfigResponse { repeated Setting pairs = 2; string serverSessionId = 4; }

  message InterruptRequest { string sessionId = 1; User user = 2; string clientType = 3; int32 by = 4; string operationId = 6; }
  message InterruptResponse {}
  message ReleaseSessionRequest { string sessionId = 1; User user = 2; string clientType = 3; }
  message ReleaseSessionResponse {}
`,
  { keepCase: true },
);

/** `kind` names the one member that is set. It is absent for a type that is not listed above. */
export interface WireType {
  readonly kind?: string;
  readonly decimal?: { readonly precision?: number; readonly scale?: number };
  readonly yearMonthInterval?: { readonly from?: number; readonly to?: number };
  readonly dayTimeInterval?: { readonly from?: number; readonly to?: number };
  readonly array?: { readonly element: WireType };
  readonly map?: { readonly key: WireType; readonly value: WireType };
  readonly struct?: {
    readonly fields: readonly { readonly name?: string; readonly type: WireType }[];
  };
}

export interface Responses {
  AnalyzePlan: { schema: { type: WireType } };
  ExecutePlan: {
    batch?: { data: Uint8Array };
    commandResult?: { relation?: { localRelation?: { data?: Uint8Array } } };
    progress?: { stages: { tasks?: number; completedTasks?: number }[] };
  };
  Config: { pairs: { key: string; value?: string }[]; serverSessionId?: string };
  Interrupt: object;
  ReleaseSession: object;
}

/** A method's path, and the functions that write its request and read its response. */
export function methodOf<M extends keyof Responses>(
  name: M,
): [string, (request: object) => Buffer, (bytes: Buffer) => Responses[M]] {
  const [request, response] = [
    root.lookupType(`${name}Request`),
    root.lookupType(`${name}Response`),
  ];
  return [
    `/spark.connect.SparkConnectService/${name}`,
    (message) => Buffer.from(request.encode(message).finish()),
    (bytes) =>
      response.toObject(response.decode(bytes), {
        longs: Number,
        arrays: true,
        oneofs: true,
      }) as Responses[M],
  ];
}
