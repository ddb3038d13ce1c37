package schema

import "slices"

// upgrade respells the keywords of older drafts and of OpenAPI 3.0 as draft 2020-12 has them.
// No two drafts give one spelling different meanings, so $schema is not consulted.
func upgrade(key string, schema map[string]any, report Reporter) map[string]any {
	if name, lone := schema["required"].(string); lone {
		schema["required"] = []any{name}
	}
	if example, found := take(schema, "example"); found && !hasAny(schema, "examples") {
		schema["examples"] = []any{example}
	}
	upgradeBound(key, schema, "exclusiveMaximum", "maximum", report)
	upgradeBound(key, schema, "exclusiveMinimum", "minimum", report)
	upgradeTuple(key, schema, report)
	upgradeDependencies(key, schema, report)
	nullable, found := take(schema, "nullable")
	switch {
	case nullable == true:
		return orNull(schema)
	case found && nullable != false:
		report.Errorf(key+".nullable", "must be true or false")
	}
	return schema
}

func take(schema map[string]any, keyword string) (value any, found bool) {
	value, found = schema[keyword]
	delete(schema, keyword)
	return value, found
}

// upgradeBound turns {maximum: 5, exclusiveMaximum: true} into {exclusiveMaximum: 5}.
func upgradeBound(key string, schema map[string]any, exclusive, inclusive string, report Reporter) {
	isExclusive, isFlag := schema[exclusive].(bool)
	if !isFlag {
		return
	}
	delete(schema, exclusive)
	if isExclusive && hasAny(schema, inclusive) {
		schema[exclusive], _ = take(schema, inclusive)
	} else if isExclusive {
		report.Errorf(key+"."+exclusive, "checks nothing without `%s` beside it", inclusive)
	}
}

// upgradeTuple turns a list under items into prefixItems, and additionalItems into items.
func upgradeTuple(key string, schema map[string]any, report Reporter) {
	if _, isTuple := schema["items"].([]any); isTuple && !hasAny(schema, "prefixItems") {
		schema["prefixItems"], _ = take(schema, "items")
	}
	rest, found := take(schema, "additionalItems")
	switch {
	case !found, hasAny(schema, "items"): // One schema for all items leaves none over.
	case hasAny(schema, "prefixItems"):
		schema["items"] = rest
	default:
		report.Errorf(key+".additionalItems", "checks nothing without a list under `items` beside it")
	}
}

// upgradeDependencies splits dependencies into dependentRequired and dependentSchemas.
func upgradeDependencies(key string, schema map[string]any, report Reporter) {
	value, found := take(schema, "dependencies")
	dependencies, isMap := value.(map[string]any)
	if found && (!isMap || hasAny(schema, "dependentRequired", "dependentSchemas")) {
		report.Errorf(key+".dependencies", "must be a mapping, with no dependentRequired or dependentSchemas beside it")
		return
	}
	for name, dependency := range dependencies {
		keyword := "dependentSchemas"
		if _, isList := dependency.([]any); isList {
			keyword = "dependentRequired"
		}
		byName, started := schema[keyword].(map[string]any)
		if !started {
			byName = map[string]any{}
			schema[keyword] = byName
		}
		byName[name] = dependency
	}
}

func orNull(schema map[string]any) map[string]any {
	if hasAny(schema, "$ref", "allOf", "anyOf", "oneOf", "not", "if", "const") {
		either := map[string]any{"anyOf": []any{schema, map[string]any{"type": "null"}}}
		for _, keyword := range annotations {
			if value, found := take(schema, keyword); found {
				either[keyword] = value
			}
		}
		return either
	}
	if name, lone := schema["type"].(string); lone {
		schema["type"] = []any{name}
	}
	for keyword, null := range map[string]any{"type": "null", "enum": nil} {
		if list, ok := schema[keyword].([]any); ok && !slices.Contains(list, null) {
			schema[keyword] = append(slices.Clone(list), null)
		}
	}
	return schema
}
