interactions:
- request:
    body: '{"model":"claude-sonnet-5-6","max_tokens":16000,"messages":[{"role":"user","content":[{"type":"text","text":"Look
      twice.","cache_control":{"type":"ephemeral"}}]}],"stream":true,"system":[{"type":"text","text":"Be
      brief.","cache_control":{"type":"ephemeral"}}],"tools":[{"name":"look","description":"Looks.","input_schema":{"type":"object","properties":{"at":{"type":"string"}}}}],"output_config":{"effort":"medium"},"thinking":{"type":"adaptive","display":"summarized"}}'
    headers:
      content-type:
      - application/json
    method: POST
    uri: http://127.0.0.1:45155/v1/messages
  response:
    body:
      string: "event: message_start\ndata: {\"type\":\"message_start\",\"message\":{\"id\":\"msg_oQYlgQHauf-rrUoN\",\"type\":\"message\",\"role\":\"assistant\",\"content\":[],\"model\":\"claude-sonnet-5-6\",\"stop_reason\":null,\"stop_sequence\":null,\"usage\":{\"input_tokens\":0,\"output_tokens\":0}}}\n\nevent:
        content_block_start\ndata: {\"type\":\"content_block_start\",\"index\":0,\"content_block\":{\"type\":\"tool_use\",\"id\":\"toolu_vSBAOi-cL_8y701-\",\"name\":\"look\",\"input\":{}}}\n\nevent:
        content_block_delta\ndata: {\"type\":\"content_block_delta\",\"index\":0,\"delta\":{\"type\":\"input_json_delta\",\"partial_json\":\"{\\\"at\\\":\\\"caf\xE9\\\"}\"}}\n\nevent:
        content_block_stop\ndata: {\"type\":\"content_block_stop\",\"index\":0}\n\nevent:
        content_block_start\ndata: {\"type\":\"content_block_start\",\"index\":1,\"content_block\":{\"type\":\"tool_use\",\"id\":\"toolu_3ABCCc0fAil6vtPJ\",\"name\":\"look\",\"input\":{}}}\n\nevent:
        content_block_delta\ndata: {\"type\":\"content_block_delta\",\"index\":1,\"delta\":{\"type\":\"input_json_delta\",\"partial_json\":\"{\\\"at\\\":\\\"b\\\"}\"}}\n\nevent:
        content_block_stop\ndata: {\"type\":\"content_block_stop\",\"index\":1}\n\nevent:
        message_delta\ndata: {\"type\":\"message_delta\",\"delta\":{\"stop_reason\":\"tool_use\",\"stop_sequence\":null},\"usage\":{\"output_tokens\":0}}\n\nevent:
        message_stop\ndata: {\"type\":\"message_stop\"}\n\n"
    headers:
      content-type:
      - text/event-stream
    http_version: HTTP/1.1
    status:
      code: 200
      message: OK
- request:
    body: "{\"model\":\"claude-sonnet-5-6\",\"max_tokens\":16000,\"messages\":[{\"role\":\"user\",\"content\":[{\"type\":\"text\",\"text\":\"Look
      twice.\",\"cache_control\":{\"type\":\"ephemeral\"}}]},{\"role\":\"assistant\",\"content\":[{\"type\":\"tool_use\",\"id\":\"toolu_vSBAOi-cL_8y701-\",\"name\":\"look\",\"input\":{\"at\":\"caf\xE9\"}},{\"type\":\"tool_use\",\"id\":\"toolu_3ABCCc0fAil6vtPJ\",\"name\":\"look\",\"input\":{\"at\":\"b\"}}]},{\"role\":\"user\",\"content\":[{\"type\":\"tool_result\",\"tool_use_id\":\"toolu_vSBAOi-cL_8y701-\",\"content\":\"Saw
      {\\\"at\\\":\\\"caf\xE9\\\"}\",\"is_error\":false},{\"type\":\"tool_result\",\"tool_use_id\":\"toolu_3ABCCc0fAil6vtPJ\",\"content\":\"Saw
      {\\\"at\\\":\\\"b\\\"}\",\"is_error\":false,\"cache_control\":{\"type\":\"ephemeral\"}}]}],\"stream\":true,\"system\":[{\"type\":\"text\",\"text\":\"Be
      brief.\",\"cache_control\":{\"type\":\"ephemeral\"}}],\"tools\":[{\"name\":\"look\",\"description\":\"Looks.\",\"input_schema\":{\"type\":\"object\",\"properties\":{\"at\":{\"type\":\"string\"}}}}],\"output_config\":{\"effort\":\"medium\"},\"thinking\":{\"type\":\"adaptive\",\"display\":\"summarized\"}}"
    headers:
      content-type:
      - application/json
    method: POST
    uri: http://127.0.0.1:45155/v1/messages
  response:
    body:
      string: 'event: message_start

        data: {"type":"message_start","message":{"id":"msg_fi_OsvYWoOAQMivb","type":"message","role":"assistant","content":[],"model":"claude-sonnet-5-6","stop_reason":null,"stop_sequence":null,"usage":{"input_tokens":0,"output_tokens":0}}}


        event: content_block_start

        data: {"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"Both
        are there."}}


        event: content_block_stop

        data: {"type":"content_block_stop","index":0}


        event: message_delta

        data: {"type":"message_delta","delta":{"stop_reason":"end_turn","stop_sequence":null},"usage":{"output_tokens":0}}


        event: message_stop

        data: {"type":"message_stop"}


        '
    headers:
      content-type:
      - text/event-stream
    http_version: HTTP/1.1
    status:
      code: 200
      message: OK
version: 1
