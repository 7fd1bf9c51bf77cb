interactions:
- request:
    body: '{"contents": [{"role": "user", "parts": [{"text": "Look twice."}]}], "generationConfig":
      {"maxOutputTokens": 16000, "thinkingConfig": {"includeThoughts": true, "thinkingLevel":
      "MEDIUM"}}, "systemInstruction": {"parts": [{"text": "Be brief."}]}, "tools":
      [{"functionDeclarations": [{"name": "look", "description": "Looks.", "parametersJsonSchema":
      {"type": "object", "properties": {"at": {"type": "string"}}}}]}]}'
    headers:
      content-type:
      - application/json
    method: POST
    uri: http://127.0.0.1:45155/v1beta/models/gemini-3.5-flash:streamGenerateContent?alt=sse
  response:
    body:
      string: "data: {\"candidates\":[{\"content\":{\"role\":\"model\",\"parts\":[{\"functionCall\":{\"name\":\"look\",\"args\":{\"at\":\"caf\xE9\"}}},{\"functionCall\":{\"name\":\"look\",\"args\":{\"at\":\"b\"}}}]},\"finishReason\":\"FUNCTION_CALL\",\"index\":0}],\"usageMetadata\":{\"promptTokenCount\":0,\"candidatesTokenCount\":0,\"totalTokenCount\":0}}\n\n"
    headers:
      content-type:
      - text/event-stream
    http_version: HTTP/1.1
    status:
      code: 200
      message: OK
- request:
    body: '{"contents": [{"role": "user", "parts": [{"text": "Look twice."}]}, {"role":
      "model", "parts": [{"functionCall": {"name": "look", "args": {"at": "caf\u00e9"}}},
      {"functionCall": {"name": "look", "args": {"at": "b"}}}]}, {"role": "user",
      "parts": [{"functionResponse": {"name": "look", "response": {"output": "Saw
      {\"at\": \"caf\u00e9\"}"}}}, {"functionResponse": {"name": "look", "response":
      {"output": "Saw {\"at\": \"b\"}"}}}]}], "generationConfig": {"maxOutputTokens":
      16000, "thinkingConfig": {"includeThoughts": true, "thinkingLevel": "MEDIUM"}},
      "systemInstruction": {"parts": [{"text": "Be brief."}]}, "tools": [{"functionDeclarations":
      [{"name": "look", "description": "Looks.", "parametersJsonSchema": {"type":
      "object", "properties": {"at": {"type": "string"}}}}]}]}'
    headers:
      content-type:
      - application/json
    method: POST
    uri: http://127.0.0.1:45155/v1beta/models/gemini-3.5-flash:streamGenerateContent?alt=sse
  response:
    body:
      string: 'data: {"candidates":[{"content":{"role":"model","parts":[{"text":"Both
        are there."}]},"index":0,"finishReason":"STOP"}],"usageMetadata":{"promptTokenCount":0,"candidatesTokenCount":0,"totalTokenCount":0}}


        '
    headers:
      content-type:
      - text/event-stream
    http_version: HTTP/1.1
    status:
      code: 200
      message: OK
version: 1
